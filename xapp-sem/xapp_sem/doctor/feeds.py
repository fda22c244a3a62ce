"""The hop from each gNB's own metrics to the xApp."""

from collections.abc import Iterator, Mapping, Sequence

from jamwatch.api.views import FeedView
from jamwatch.feeds.address import FeedAddress
from jamwatch.wording import some_of
from xapp_sem.doctor.findings import Finding


def check_feeds(feeds: Sequence[FeedView], earlier: Mapping[str, FeedView], silent: set[str]) -> Iterator[Finding]:
    """`earlier` holds each feed as it was a few periods before, and `silent` the cells with no telemetry."""
    for now in feeds:
        then = earlier.get(now.feed, now)
        if now.state != "receiving":
            yield Finding("feed", "failed", f"{now.feed}: {now.problem}", remedy_for(FeedAddress.parse(now.feed)))
        elif stopped := sorted(silent.intersection(now.cells)):
            remedy = "Check that gNB. If the cell is gone for good, retire it."
            yield Finding("feed", "failed", f"{now.feed}: nothing more comes of {some_of(stopped)}", remedy)
        elif now.reports > then.reports:
            yield Finding("feed", "ok", f"{now.feed}: arriving for {some_of(now.cells) or 'other shards'}")
        else:
            remedy = "Attach one. OCUDU also lists none with `metrics.layers.enable_sched_ue: false`."
            yield Finding("feed", "warning", f"{now.feed}: the gNB reports, with no UE", remedy)
        if now.malformed_messages > then.malformed_messages:
            remedy = "`jamwatch detect` on a saved copy says which parts it can read."
            yield Finding("feed", "failed", f"{now.feed}: some of it cannot be read: {now.latest_fault}", remedy)
        if now.dropped_messages > then.dropped_messages:
            remedy = "Raise the system's net.core.rmem_max, or add CPU."
            yield Finding("feed", "warning", f"{now.feed}: datagrams are being dropped", remedy)


def remedy_for(address: FeedAddress) -> str:
    if address.kind == "srsran+udp":
        return (
            "In the gNB's `metrics`, set `enable_json: true` (`enable_json_metrics` up to 24.10), `addr` to this "
            f"machine and `port: {address.port}`. For a gNB on another host, listen on 0.0.0.0. "
            "Release 25.10 and OCUDU need srsran+ws://."
        )
    if address.kind == "srsran+ws":
        return (
            "In the gNB, set `metrics.enable_json: true`, and in `remote_control` set `enabled: true`, "
            f"`port: {address.port}` and a `bind_addr` that this machine reaches. Releases up to 25.04 need srsran+udp://."
        )
    if address.is_snapshot:
        return "Check that the gNB runs. It writes nrMAC_stats.log in the folder that it was started from."
    return (
        "Check that the gNB runs, and that its output goes to this file, with `nr_mac_log_level` at `info`. Newer "
        "versions stop these lines past `stats_max_ue` UEs, 8 by default: raise that, or read nrMAC_stats.log."
    )
