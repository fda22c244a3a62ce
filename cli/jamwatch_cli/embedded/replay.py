"""Decides a log the long way: as KPM indications, over RMR, in a real xApp."""

import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from e2_sim.platform import PlatformSettings
from jamwatch.errors import InputError
from jamwatch.logs.log import Log
from jamwatch.policy import POLICY_TYPE_ID, Policy, Scope
from jamwatch.sem.live.offline import latest_of, latest_suspicions
from jamwatch.sem.parameters import Parameters
from jamwatch.sem.results import Detection
from jamwatch_cli.embedded.wiring import simulator, xapp_for
from jamwatch_cli.embedded.witness import Witness
from xapp_sem.service import Xapp


async def replay_log(
    log: Log, parameters: Callable[[str], Parameters], progress: Callable[[int], object] | None = None
) -> Detection:
    """What `detect_log` gives. `progress` is told how many rows are decided."""
    with tempfile.TemporaryDirectory(prefix="jamwatch-") as folder:
        # At the real pace, the stand-in does not keep pushing its whole route table.
        sim = simulator(log, platform=PlatformSettings.on_free_ports(time_scale=1))
        async with sim, xapp_for(sim, Path(folder), a1_url=None, alarm_url=None) as xapp:
            cell_of_node = {node.name: cell for node, cell in zip(sim.nodes, log.cell_names, strict=True)}
            _enforce(xapp, {node: parameters(cell) for node, cell in cell_of_node.items()})
            witness = Witness(xapp, len(log), progress)
            await xapp.subscribed(len(sim.nodes))
            await sim.play()
            await witness.reach(len(log))
            if refused := xapp.monitor.detector.refused_reports:
                raise InputError(f"{refused:,} reports are of UEs past the xApp's limits")
            xapp.monitor.tick(log.time_s.max())
            incidents = [replace(each, cell=cell_of_node[each.cell]) for each in witness.incidents]
            spells = [replace(each, cell=cell_of_node[each.cell]) for each in witness.suspicions]
            blind_nodes = set(xapp.monitor.detector.cells_never_judged())

    order = sim.player.order
    if not (np.array_equal(witness.time_s, log.time_s[order]) and np.array_equal(witness.ue, sim.player.ue_keys)):
        raise ConnectionError("the xApp did not receive the reports as they were sent")
    decisions = np.empty_like(witness.decisions)
    decisions[order] = witness.decisions
    blind_cells = [cell for node, cell in cell_of_node.items() if node in blind_nodes]
    return Detection(decisions, latest_of(incidents), blind_cells=blind_cells, suspicions=latest_suspicions(spells))


def _enforce(xapp: Xapp, by_node: dict[str, Parameters]) -> None:
    """The xApp knows a cell by its node's name, so the scopes are written anew."""
    nodes_with = defaultdict(list)
    for node, parameters in by_node.items():
        nodes_with[parameters].append(node)
    # The commonest parameters need no scope, which keeps the others short.
    for rank, (parameters, nodes) in enumerate(sorted(nodes_with.items(), key=lambda each: -len(each[1]))):
        policy = Policy(scope=Scope(cells=tuple(nodes) if rank else None), parameters=parameters)
        xapp.policies.put(POLICY_TYPE_ID, f"replay-{rank}", policy.payload(), source="endpoint")
