"""The hops that can be seen without a running xApp: the RIC's parts, and what its nodes offer."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from jamwatch.api.views import ServiceModel
from jamwatch.errors import InputError
from xapp_sem.doctor.findings import Finding, variable
from xapp_sem.ric import e2_manager
from xapp_sem.ric.peer import Peer, PeerError
from xapp_sem.ric.service_models import best_of, service_models_of
from xapp_sem.ric.subscription_list import SubscriptionList
from xapp_sem.settings import XappSettings

HOPS = {"e2mgr": "E2 manager", "submgr": "subscription manager", "appmgr": "application manager", "a1": "A1"}
MODEL_TITLES: dict[ServiceModel, str] = {"kpm": "KPM", "mac": "OAI's MAC service model"}
_CALLS_AT_ONCE = 8
_NO_RADIO = Finding("E2 node", "ok", "a CU, with no radio to watch")


def unreachable(peer: Peer, error: PeerError) -> Finding:
    return Finding(
        HOPS[peer.name], "failed", str(error), f"Start it, or set {variable(f'{peer.name}_url')} to where it runs."
    )


async def check_answers(peer: Peer, path: str) -> list[Finding]:
    try:
        await peer.call("GET", path)
    except PeerError as error:
        return [unreachable(peer, error)]
    return [Finding(HOPS[peer.name], "ok", "it answers")]


async def check_subscription_manager(submgr: Peer, settings: XappSettings) -> list[Finding]:
    try:
        await SubscriptionList(submgr, settings.submgr_status_port).requests()
    except PeerError as error:
        found = unreachable(submgr, error)
        return [replace(found, remedy=f"{found.remedy} Its {variable('submgr_status_port')} must be open too.")]
    return [Finding(HOPS[submgr.name], "ok", "it answers")]


async def check_nodes(e2mgr: Peer, settings: XappSettings) -> list[Finding]:
    try:
        nodes = sorted(await e2_manager.connected_nodes(e2mgr))
    except PeerError as error:
        return [unreachable(e2mgr, error)]
    findings = [Finding("E2 manager", "ok", f"connected nodes: {len(nodes):,}")]
    if not nodes:
        remedy = "Point the gNB's E2 agent at the E2 termination's SCTP address, and look for E2 Setup in its log."
        return [*findings, Finding("E2 node", "failed", "no node is connected", remedy)]
    calls = asyncio.Semaphore(_CALLS_AT_ONCE)
    alike: defaultdict[Finding, list[str]] = defaultdict(list)

    async def look_at(node: str) -> None:
        async with calls:
            alike[await _offer_of(node, e2mgr, settings)].append(node)

    await asyncio.gather(*map(look_at, nodes))
    by_name = sorted(alike.items(), key=lambda item: min(item[1]))
    findings += [found.about(names) for found, names in by_name]
    if alike.keys() == {_NO_RADIO}:
        remedy = "Turn on the DU's E2 agent, unless a feed covers its cells."
        findings.append(Finding("E2 node", "warning", "no connected node has a radio", remedy))
    return findings


async def _offer_of(node: str, e2mgr: Peer, settings: XappSettings) -> Finding:
    models, remedy = None, "Turn on E2SM-KPM, 2.03 or 3.00, in the gNB's E2 agent."
    try:
        models = service_models_of(node, await e2_manager.node_info(e2mgr, node))
        requests = models.requests(settings)
    except (PeerError, InputError) as error:
        if models and models.kpm:
            names = ", ".join(models.kpm.names) or "none"
            remedy = f"Its per-UE measurements are: {names}. See {variable('kpm_names')}."
        return Finding("E2 node", "failed", str(error), remedy)
    if not requests:
        return _NO_RADIO
    request = best_of(requests, settings)
    text = f"by {MODEL_TITLES[request.service_model]}, offers {', '.join(request.channels)}"
    if request.has_radio_channels:
        return Finding("E2 node", "ok", text)
    remedy = "With no radio channel, only UEs with traffic can show jamming."
    if "mac" in requests:
        remedy += f" Its MAC service model has them: unset {variable('service_model')}."
    return Finding("E2 node", "warning", text, remedy)
