"""The hops that only the running xApp knows about: routes, subscriptions, reports, saving, telling and policies."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import TypeAdapter

from jamwatch.api.on_call import DestinationView
from jamwatch.api.views import CellView, FeedView, NodeView, PolicyView, StatusView
from jamwatch.policy import POLICY_TYPE_ID
from jamwatch.wording import some_of
from xapp_sem.doctor.findings import Finding, variable
from xapp_sem.doctor.platform import HOPS, MODEL_TITLES, unreachable
from xapp_sem.doctor.silence import explain_silence
from xapp_sem.ric.peer import Peer, PeerError

_NODES = TypeAdapter(list[NodeView])
_FEEDS = TypeAdapter(list[FeedView])
_OWN_PARTS = {
    "state": ("saved state", "Detection goes on, but a restart would lose it. Check Redis, or the disk."),
    "alarm_manager": ("alarm manager", f"Notices wait. Start it, or set {variable('alarm_url')} (`none` for off)."),
    "heartbeat": ("heartbeat", f"Check the dead-man's switch, and {variable('heartbeat_url')}."),
}


@dataclass(frozen=True)
class Observed:
    """`earlier` holds each node as it was a few periods before the rest was read."""

    status: StatusView
    earlier: dict[str, NodeView]
    nodes: list[NodeView]
    cells: list[CellView]
    policies: list[PolicyView]
    destinations: list[DestinationView]
    earlier_feeds: dict[str, FeedView]
    feeds: list[FeedView]


async def observe(xapp: Peer, watch_s: float) -> Observed:
    earlier = {node.node: node for node in await xapp.read("/api/v1/nodes", _NODES)}
    earlier_feeds = {feed.feed: feed for feed in await xapp.read("/api/v1/feeds", _FEEDS)}
    await asyncio.sleep(watch_s if earlier or earlier_feeds else 0)
    return Observed(
        await xapp.read("/api/v1/status", TypeAdapter(StatusView)),
        earlier,
        await xapp.read("/api/v1/nodes", _NODES),
        await xapp.read("/api/v1/cells", TypeAdapter(list[CellView])),
        await xapp.read("/api/v1/policies", TypeAdapter(list[PolicyView])),
        await xapp.read("/api/v1/destinations", TypeAdapter(list[DestinationView])),
        earlier_feeds,
        await xapp.read("/api/v1/feeds", _FEEDS),
    )


def check_attachment(seen: Observed) -> Iterator[Finding]:
    status = seen.status
    if status.profile == "osc":
        if not status.registered:
            remedy = "Nothing is routed to an xApp until the application manager lists it."
            yield Finding("registration", "failed", status.problems.get("appmgr", "not registered"), remedy)
        elif status.has_routes is False:
            service = f"service-ricxapp-{status.instance}-rmr.ricxapp"
            remedy = f"The routing manager must reach {service}:4561. Check it, that Service and the NetworkPolicy."
            yield Finding("routes", "failed", "registered, but no route table has come", remedy)
        else:
            yield Finding("routes", "ok", f"registered as {status.instance}")
    alike: defaultdict[tuple[str, str, str | None], list[str]] = defaultdict(list)
    for node in seen.nodes:
        # A silence is reported at the next hop.
        model = f" by {MODEL_TITLES[node.service_model]}" if node.service_model and node.state == "subscribed" else ""
        alike[node.state, model, None if node.silence_cause else node.problem].append(node.node)
    for (state, model, problem), names in alike.items():
        text = f"{some_of(sorted(names))}: {state}{model}" + (f"; {problem}" if problem else "")
        if state == "subscribed":
            yield Finding("subscription", "warning" if problem else "ok", text)
        elif state == "no_radio":
            yield Finding("subscription", "ok", f"{some_of(sorted(names))}: none is needed, since it is a CU")
        elif state == "subscribing":
            yield Finding("subscription", "warning", text, "Run this again in ten seconds.")
        else:
            remedy = "It retries by itself. The gNB's log and the subscription manager's give the other side."
            yield Finding("subscription", "failed", text, remedy)


def check_reports(seen: Observed, watch_s: float) -> Iterator[Finding]:
    pairs = [(seen.earlier.get(node.node, node), node) for node in seen.nodes if node.state == "subscribed"]
    if heard := [now.node for then, now in pairs if now.indications > then.indications]:
        yield Finding("indications", "ok", f"{some_of(sorted(heard))}: arriving")
    alike: defaultdict[Finding, list[str]] = defaultdict(list)
    for then, now in pairs:
        if now.silence_cause or now.indications == then.indications:
            alike[explain_silence(now, watch_s, are_others_heard=bool(heard))].append(now.node)
    for found, names in sorted(alike.items(), key=lambda item: item[0].verdict != "failed"):
        yield found.about(names)
    if bad := [now.node for then, now in pairs if now.malformed_indications > then.malformed_indications]:
        remedy = "The xApp's log gives the reason. `jamwatch decode` reads a captured one."
        yield Finding("indications", "failed", f"{some_of(sorted(bad))}: cannot be decoded", remedy)
    if shed := [now.node for then, now in pairs if now.dropped_indications > then.dropped_indications]:
        yield Finding("indications", "warning", f"{some_of(sorted(shed))}: being dropped", "Add CPU or shards.")


def check_detection(seen: Observed) -> Iterator[Finding]:
    if suspect := {cell.cell: cell.suspicion for cell in seen.cells if cell.state == "suspect" and cell.suspicion}:
        first = min(suspect)
        text = f"{some_of(sorted(suspect))}: suspect; {f'in {first}, ' * (len(suspect) > 1)}{suspect[first].reason}"
        yield Finding("detection", "warning", text, "Nobody is paged. Look at the cell's timeline, and label it.")
    if blind := [cell.cell for cell in seen.cells if cell.state == "blind"]:
        remedy = "Their reports hold no usable radio value, and too little traffic to judge."
        yield Finding("detection", "warning", f"{some_of(sorted(blind))}: blind", remedy)
    elif not suspect and any(cell.ues for cell in seen.cells):
        yield Finding(
            "detection", "ok", f"{seen.status.reports:,} reports decided, {seen.status.open_incidents} open incidents"
        )


def check_own_parts(seen: Observed) -> Iterator[Finding]:
    remedy = "Notices wait. Check the receiver and its address, then try `jamwatch rapp test-page`."
    own_parts = {each.destination: (each.destination, remedy) for each in seen.destinations} | _OWN_PARTS
    for part, problem in seen.status.problems.items():
        remedy = f"The xApp uses {variable(f'{part}_url')}." if part in HOPS else ""
        hop, remedy = own_parts.get(part, (HOPS.get(part, "xApp"), remedy))
        yield Finding(hop, "failed", problem, remedy)
    if seen.status.problems.keys().isdisjoint(own_parts):
        yield Finding("state, alarms", "ok", "no failure to save or to tell")


async def check_policies(mediator: Peer, seen: Observed | None) -> list[Finding]:
    try:
        types = await mediator.read("/A1-P/v2/policytypes", TypeAdapter[list[int] | None](list[int] | None)) or []
        if POLICY_TYPE_ID not in types:
            return [Finding("A1", "ok", "cold start: the rApp creates the policy type at its first rollout")]
        path = f"/A1-P/v2/policytypes/{POLICY_TYPE_ID}/policies"
        listed = await mediator.read(path, TypeAdapter[list[str] | None](list[str] | None)) or []
    except PeerError as error:
        return [unreachable(mediator, error)]
    applied = {policy.policy_id for policy in seen.policies if policy.source == "mediator"} if seen else set(listed)
    if lacking := [name for name in listed if name not in applied]:
        remedy = (
            "If the xApp's log shows no rejection, check that no other xApp claims the type and shards share Redis."
        )
        return [
            Finding(
                "A1", "failed", f"the mediator has {some_of(sorted(lacking))}, which the xApp has not applied", remedy
            )
        ]
    return [Finding("A1", "ok", f"policies at the mediator{', all applied' if seen else ''}: {len(listed):,}")]
