"""The hops that can be seen without a running xApp: the RIC's parts, and what its nodes offer."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from jamwatch.errors import InputError
from jamwatch.logs.channels import TRAFFIC_CHANNELS
from jamwatch.wording import some_of
from xapp_sem.doctor.findings import Finding, variable
from xapp_sem.ric import e2_manager
from xapp_sem.ric.peer import Peer, PeerError
from xapp_sem.ric.request import kpm_offer, request_for
from xapp_sem.ric.subscription_list import SubscriptionList
from xapp_sem.settings import XappSettings

HOPS = {"e2mgr": "E2 manager", "submgr": "subscription manager", "appmgr": "application manager", "a1": "A1"}
_CALLS_AT_ONCE = 8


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
    return findings + [replace(found, text=f"{some_of(sorted(names))}: {found.text}") for found, names in by_name]


async def _offer_of(node: str, e2mgr: Peer, settings: XappSettings) -> Finding:
    try:
        offer = kpm_offer((await e2_manager.node_info(e2mgr, node)).ran_functions)
    except (PeerError, InputError) as error:
        return Finding("E2 node", "failed", str(error), "Turn on E2SM-KPM, 2.03 or 3.00, in the gNB's E2 agent.")
    try:
        channels = request_for(offer, settings).channels
    except InputError as error:
        remedy = f"Its per-UE measurements are: {', '.join(offer.names) or 'none'}. See {variable('kpm_names')}."
        return Finding("E2 node", "failed", str(error), remedy)
    text = f"offers {', '.join(channels)}"
    if set(channels) <= set(TRAFFIC_CHANNELS):
        return Finding("E2 node", "warning", text, "With no radio channel, only UEs with traffic can show jamming.")
    return Finding("E2 node", "ok", text)
