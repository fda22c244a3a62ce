"""The whole story on one machine: a burst caught at the cold start, then labels, a search and a policy, then a hunt."""

import asyncio
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.console import Console

from e2_sim.node.player import FLAT_OUT, Player
from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from e2_sim.service import Simulator
from jamwatch.logs.log import Log
from jamwatch.logs.metrics import sample_metrics
from jamwatch.sem.live import detect_log
from jamwatch.sem.results import Incident
from jamwatch.service.lifecycle import background, run_until_signalled
from jamwatch_cli.embedded import hunt
from jamwatch_cli.embedded.operator import Operator
from jamwatch_cli.embedded.wiring import rapp_for, simulator, xapp_for
from jamwatch_cli.embedded.witness import Witness
from rapp_optimizer.console.serving import sign_in_link
from rapp_optimizer.service import Rapp
from xapp_sem.service import Xapp

SITES = ("near", "far")
NEAR, FAR = range(2)
# Simulated seconds in each part of the story.
LEARNING_S, BURST_S, RECORDING_S, PROOF_S = 15, 35, 1200, 600
BURST_SPEED = 5

console = Console(highlight=False, markup=False, soft_wrap=True)


async def run_demo(stay: bool) -> None:
    console.print("Simulated E2 nodes, a stand-in RIC, the xApp and the rApp, all on loopback.")
    console.print("Starting; the first run also compiles the kernels.", style="dim")
    log = hunt.with_room_for_the_town(generate(SCENARIOS["near-and-far"]))
    with tempfile.TemporaryDirectory(prefix="jamwatch-demo-") as folder:
        async with simulator(log, loop=True) as sim, xapp_for(sim, Path(folder)) as xapp:
            await xapp.subscribed(len(sim.nodes))
            story = Story(sim, xapp)
            await story.catch_a_burst()
            async with rapp_for(sim, xapp, Path(folder), recording_flush_s=1) as rapp:
                with closing(Operator(sim, rapp)) as operator:
                    await story.tune_the_far_cell(operator)
                    event_id = await story.find_a_jammer(operator, rapp)
                if stay:
                    link = sign_in_link(rapp.url, rapp.tokens.admin, event_id)
                    console.print(f"\nSee the region in the console: {link}", style="bold")
                    console.print("The simulator plays on in real time. Ctrl-C ends the demo.")
                    await run_until_signalled(background(story.play_on()))
                else:
                    console.print("\n`jamwatch demo --stay` keeps running, and prints a link to the console.")


class Story:
    """Its simulated time starts in the past, so as to end near the present."""

    def __init__(self, sim: Simulator, xapp: Xapp) -> None:
        self._sim, self._log, self._player, self._xapp = sim, sim.log, sim.player, xapp
        self._nodes = [node.name for node in sim.nodes]
        self._start_s = round(time.time()) - (LEARNING_S + BURST_S + RECORDING_S + PROOF_S + hunt.HUNT_S)
        self._player.start_at(self._start_s)
        self._witness = Witness(xapp, len(sim.log))
        self._rows_of_earlier_players, self._town_start_s = 0, 0.0
        self._details = hunt.cell_details(self._nodes, SITES)

    async def catch_a_burst(self) -> None:
        _heading(f"1. Cold start: no labels, no training ({BURST_SPEED}x real time)")
        for site, node in zip(SITES, self._nodes, strict=False):
            console.print(f"   {site} cell: {node}, subscribed to over KPM")
        await self._play(FLAT_OUT, LEARNING_S)
        self._xapp.monitor.incident_listeners.append(self._tell)
        was_on = False
        for _ in range(BURST_S):
            await self._play(BURST_SPEED, 1)
            if (is_on := bool(self._rows(self._player.rows_played, NEAR).label[-1])) != was_on:
                self._at(self._player.played_s - 1, f"the jammer switches {'on' if is_on else 'off'}", "yellow")
            was_on = is_on
        self._xapp.monitor.incident_listeners.remove(self._tell)

    async def tune_the_far_cell(self, operator: Operator) -> None:
        _heading(f"2. The far cell barely hears the jammer. The rApp records {RECORDING_S // 60} minutes, flat out")
        await operator.wait_for("/status", lambda status: status["xapps"][0]["connected"])
        first = self._player.rows_played
        await self._play(FLAT_OUT, RECORDING_S)
        last = self._player.rows_played
        self._score("cold start", self._witness.decisions["jammed"], first)
        await operator.wait_for("/status", lambda status: status["xapps"][0]["recorded_reports"] >= last - first)

        _heading("3. An operator pushes the jammer's schedule as labels, and the rApp searches")
        bursts = await operator.label(self._rows(last, FAR, first), self._nodes[FAR])
        console.print(f"   {bursts} bursts labelled")
        job = await operator.post("/jobs/search", cells=[self._nodes[FAR]])
        job = await operator.wait_for(f"/jobs/{job['id']}", lambda job: job["state"] not in ("queued", "running"))
        if job["state"] != "done":
            raise ChildProcessError(f"the search {job['state']}: {job['message']}")
        console.print(f"   {job['message']}")
        if job["rollout_id"] is not None:
            for change in job["result"]["changes"]:
                console.print(f"   {change['name']}: {change['current']} -> {change['candidate']}")
            await self._roll_out(operator, f"/rollouts/{job['rollout_id']}")

    async def find_a_jammer(self, operator: Operator, rapp: Rapp) -> int:
        """Returns the id of its event."""
        town = self._nodes[len(SITES) :]
        _heading(f"6. A town of {len(town)} cells with coordinates, and a jammer somewhere in it")
        await operator.put("/cell-details", cells=self._details)
        earlier = self._player
        self._rows_of_earlier_players = earlier.rows_played
        log = hunt.with_the_town(self._log, earlier.played_s)
        self._player = self._sim.player = Player(log, self._sim.nodes, loop=True)
        self._player.offset_s = earlier.offset_s
        self._town_start_s = float(log.time_s[0]) + earlier.offset_s
        await self._play(FLAT_OUT, hunt.HUNT_S)
        await self._until_the_rapp_has_all(operator)
        await asyncio.to_thread(rapp.parts.event_tracker.catch_up)
        found = await operator.wait_for("/events", bool, cell=town[0])
        event = await operator.wait_for(f"/events/{found[0]['id']}", lambda event: event["source"])
        console.print(f"   {event['incident_count']} incidents in {event['cell_count']} cells are one event")
        for heading, text in (event["what"] | event["where"]).items():
            console.print(f"   {heading + ':':17}{text}")
        miss_m = hunt.miss_m(event["source"]["latitude_deg"], event["source"]["longitude_deg"])
        console.print(
            f"   The simulator put the jammer {miss_m:.0f} m from that guess. Location is tested only in simulation."
        )
        return int(event["id"])

    async def play_on(self) -> None:
        await self._play(FLAT_OUT, max(time.time() - self._town_start_s - self._player.played_s, 0))
        self._xapp.monitor.incident_listeners.append(self._tell)
        await self._player.play(speed=1)

    async def _roll_out(self, operator: Operator, rollout: str) -> None:
        _heading("4. Approved, the policy goes through the A1 mediator to the running xApp")
        await operator.post(f"{rollout}/approve")
        await operator.wait_for(rollout, lambda rollout: rollout["state"] == "done")
        monitor = self._xapp.monitor
        for site, node in zip(SITES, self._nodes, strict=False):
            revision = monitor.revisions[monitor.cell_index(node)]
            console.print(f"   {site} cell: {f'revision {revision}' if revision else 'still the cold start'}")

        _heading(f"5. The next {PROOF_S // 60} minutes, which the search never saw")
        first = self._player.rows_played
        await self._play(FLAT_OUT, PROOF_S)
        cold_start = await asyncio.to_thread(detect_log, self._log)
        self._score("the cold start would have", cold_start.decisions["jammed"], first)
        self._score("the xApp, with the policy,", self._witness.decisions["jammed"], first)
        console.print(f"   reports sent: {self._player.rows_played:,}; decided: {self._witness.rows:,}")

    async def _until_the_rapp_has_all(self, operator: Operator) -> None:
        """Played flat out, the town's reports and incidents reach the rApp a moment after the xApp."""
        start_s, end_s = self._town_start_s, self._town_start_s + hunt.HUNT_S - 1
        opened = {incident.id for incident in self._witness.incidents if incident.onset_s >= start_s}
        await operator.wait_for("/incidents", lambda found: opened <= {each["id"] for each in found}, start_s=start_s)
        await operator.wait_for("/recordings", lambda found: found["spans"], start_s=end_s)

    async def _play(self, speed: float, for_s: float) -> None:
        await self._player.play(speed, for_s)
        await self._witness.reach(self._rows_of_earlier_players + self._player.rows_played)

    def _rows(self, before: int, cell: int, since: int = 0) -> Log:
        """A generated log is played in its own order."""
        rows = self._log.take(slice(since, before))
        return rows.take(rows.cell == cell)

    def _score(self, who: str, jammed: NDArray[np.uint8], first: int) -> None:
        rows = first + np.flatnonzero(self._log.cell[first : self._player.rows_played] == FAR)
        score = sample_metrics(self._log.label[rows], jammed[rows])
        shares = f"{score.recall or 0:.0%} of jammed reports and {1 - (score.specificity or 0):.1%} of clean ones"
        console.print(f"   {who} flagged {shares}: F1 {score.f1 or 0:.2f}")

    def _tell(self, incident: Incident) -> None:
        index = self._nodes.index(incident.cell)
        if index >= len(SITES):
            return
        site = SITES[index]
        if incident.closed_s is None:
            self._at(incident.opened_s - self._start_s, f"DETECTED in the {site} cell: {incident.reason}", "bold red")
        else:
            self._at(incident.closed_s - self._start_s, f"{str(incident.outcome).upper()} in the {site} cell", "green")

    @staticmethod
    def _at(elapsed_s: float, text: str, style: str) -> None:
        console.print(f"   {elapsed_s:4.0f} s  {text}", style=style)


def _heading(text: str) -> None:
    console.print(f"\n{text}", style="bold")
