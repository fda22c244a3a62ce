"""A simulated day of jams, while parts are killed, paused and emptied, and receivers refuse or dawdle.

The seed fixes the jams and the faults. How the processes interleave is left to the machine. To try other days:

    JAMWATCH_FAULT_SEEDS="2 3 4" pytest tests/faults/day -s
"""

import asyncio
import hashlib
import os
import random
from collections import Counter

import pytest

from tests.faults.day.faults import FAULTS, TOTAL_LOSS, mend_receivers, spoil_receivers, until_all_is_told
from tests.faults.day.rig import running_rig
from tests.support.programs import eventually
from xapp_sem.state.saved import COPY_ROUND_S

DAY_S = 86_400
CELLS = 2
SPELLS = 40
# A jam counts as heard once this many of its reports have been decided in a row, and likewise its end.
HEARD_S = 20
LEARNING_S = 120
# A value that has not changed for a minute is no longer trusted.
FROZEN_S = 90
_SLOW_SECOND_S = 0.2
MOMENTS = ("before", "as it opens", "in the middle", "as it ends")


class Day:
    """One spell after another. In each, some cells are jammed or frozen, and faults strike at chosen moments."""

    def __init__(self, rig, seed):
        self.rig, self.rng = rig, random.Random(seed)
        self.jams = []  # (cell, first second, last second)
        self.heard = set()  # the ids of the incidents that heard jams were in
        self.counts = Counter()
        self._has_baselines = False
        slots = [(spell, moment) for spell in range(SPELLS) for moment in MOMENTS]
        names = [*FAULTS, *FAULTS]
        self._faults = dict(zip(self.rng.sample(slots, len(names)), names, strict=True))

    async def run(self):
        for spell in range(SPELLS):
            await self._be_calm(until=(spell + 0.6) * DAY_S / SPELLS)
            if TOTAL_LOSS in [self._faults.get((spell, moment)) for moment in MOMENTS]:
                mend_receivers(self.rig)
                await until_all_is_told(self.rig)
            elif self.rng.random() < 0.5:
                self.rig.journal.append(spoil_receivers(self.rig, self.rng))
                self.counts["spoilt receivers"] += 1
            elif self.rng.random() < 0.5:
                mend_receivers(self.rig)
            await self._run_spell(spell)
        await self._be_calm(until=DAY_S)

    async def _run_spell(self, spell):
        rig, rng = self.rig, self.rng
        conditions = ["jammed", *rng.choices(["clean", "jammed", "frozen"], k=CELLS - 1)]
        rng.shuffle(conditions)

        def begin():
            for radio, condition in zip(rig.radios, conditions, strict=True):
                radio.condition = condition

        first_s = rig.now_s
        await self._strike(spell, "before", begin)
        await rig.play(rng.randint(3, 8))
        await self._strike(spell, "as it opens")
        await self._check(FROZEN_S)
        await rig.play(rng.randint(0, 300))
        await self._strike(spell, "in the middle")
        await self._check(FROZEN_S)
        self.jams += [(radio.name, first_s, rig.now_s) for radio in rig.radios if radio.condition == "jammed"]
        for radio in rig.radios:
            radio.condition = "clean"
        await rig.play(rng.randint(0, 15))
        await self._strike(spell, "as it ends")

    async def _strike(self, spell, moment, meanwhile=lambda: None):
        name = self._faults.get((spell, moment))
        if name is None:
            return meanwhile()
        self.rig.journal.append(f"{name} {moment}")
        self.counts["faults"] += 1
        # The last reports may or may not have been decided, saved and told by now.
        await asyncio.sleep(self.rng.choice([0, 0.002, 0.01, 0.1]))
        async with FAULTS[name](self.rig, self.rng):
            meanwhile()
            await self.rig.play(self.rng.randint(0, 200))
        self._has_baselines &= name != TOTAL_LOSS
        await self.rig.cells_when_heard()

    async def _check(self, after_s):
        """Once reports have flowed for this long, both apps must show each cell as it is."""
        rig = self.rig
        await rig.cells_when_heard()
        await rig.play(after_s)
        cells = await rig.cells_when_heard()
        for shown in cells, await rig.rapp_cells_like(cells):
            for radio in rig.radios:
                state, why = shown[radio.name]["state"], f"{radio.name} is {radio.condition}\n{rig.explain()}"
                assert radio.condition == "clean" or state != "clear", why
                # A detector that has never seen the cell clean can only suspect it.
                assert radio.condition != "jammed" or state == "jammed" or not self._has_baselines, why
                self.counts[f"{radio.condition} read as {state}"] += 1
        self.heard |= {cell["incident"]["id"] for cell in cells.values() if cell["incident"]}
        return cells

    async def _be_calm(self, until):
        """An incident whose baselines were lost needs an operator to end it. Any other has to end by itself."""
        rig = self.rig
        for cell in (await self._check(LEARNING_S)).values():
            if cell["incident"]:
                assert not self._has_baselines, rig.explain()
                await rig.rapp_api.post("/cells/accept-level", {"cell": cell["cell"]})
                self.counts["ended by an operator"] += 1
        if not self._has_baselines:
            # Baselines are saved by the wall clock, on which a whole calm would otherwise pass before the first save.
            for _ in range(round((COPY_ROUND_S + 2) / _SLOW_SECOND_S)):
                await rig.play(1)
                await asyncio.sleep(_SLOW_SECOND_S)
        while rig.second < until:
            await rig.play(min(400, round(until - rig.second) + 1))
            await rig.cells_when_heard()
        assert {cell["state"] for cell in (await self._check(0)).values()} == {"clear"}, rig.explain()
        self._has_baselines = True


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("seed", [int(seed) for seed in os.environ.get("JAMWATCH_FAULT_SEEDS", "1").split()])
async def test_every_heard_jam_is_paged_every_page_is_closed_and_no_cell_is_wrongly_clear(program, tmp_path, seed):
    async with running_rig(tmp_path, program("redis-server"), CELLS, seed) as rig:
        day = Day(rig, seed)
        await day.run()
        mend_receivers(rig)

        async def has_settled():
            await rig.play(1)
            await until_all_is_told(rig)
            is_waiting = any(each["waiting"] for each in await rig.rapp_api.get("/destinations"))
            return not (is_waiting or rig.platform.alarms.active or await rig.rapp_api.get("/incidents?open=true"))

        await eventually(has_settled, rig.explain)
    assert rig.second >= DAY_S and len(day.heard) >= SPELLS - 2

    pages = [body for body in rig.inbox.accepted if body["event"] == "incident.opened"]
    paged = {body["incident"]["id"] for body in pages}
    raised = " ".join(alarm["additionalInfo"] for alarm in rig.platform.alarms.history)
    assert day.heard <= paged and all(name in raised for name in day.heard)
    triggers = [body for body in rig.pagerduty.taken if body["event_action"] == "trigger"]
    named = {(body["dedup_key"], cell) for body in triggers for cell in body["payload"]["custom_details"]["cells"]}
    assert day.heard <= {
        body["incident"]["id"]
        for body in rig.inbox.accepted
        if body["incident"] and (hashlib.sha256(body["page_id"].encode()).hexdigest(), body["cell"]) in named
    }

    # The webhook drops repeats of an id, as the docs let it.
    first_of_each = list({body["id"]: None for body in rig.inbox.accepted})
    last_events = {name.partition("/")[0]: name.rpartition("/")[2] for name in first_of_each}
    assert {last_events[name] for name in paged} == {"incident.closed"}
    assert set(rig.pagerduty.alerts.values()) == {"resolve"}

    # No fault of ours may end an incident without evidence.
    outcomes = [body["incident"]["outcome"] for body in rig.inbox.accepted if body["event"] == "incident.closed"]
    assert "unconfirmed" not in outcomes, rig.explain()

    for page in pages:
        during = (
            cell == page["cell"] and first_s <= page["time_s"] <= last_s + HEARD_S for cell, first_s, last_s in day.jams
        )
        assert any(during), f"a false page: {page}"
    print(f"\nDAY {seed}: {len(day.jams)} jams, {len(day.heard)} heard, {len(paged)} paged; {dict(day.counts)}")
