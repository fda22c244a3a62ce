"""How events are scored against a simulated layout's truth.

A jammer's cells are those that the detector noticed, with an incident or a suspect spell, while that jammer was on and
able to raise their noise by 1 dB. Grouping cannot be blamed for a cell that noticed nothing. A cell that two jammers
each raise by 3 dB is shared, and may be in either event or both. So may one that noticed the weaker jammer on its own.
"""

from collections import Counter
from collections.abc import Sequence

from e2_sim.scenarios.propagation import CLEAN_RISE_DB, JAMMED_RISE_DB
from e2_sim.scenarios.truth import JammerTruth
from jamwatch.events.event import Event
from jamwatch.events.spells import Spell


def cells_of(truth: JammerTruth, spells: Sequence[Spell]) -> set[str]:
    return {
        spell.cell
        for spell in spells
        if truth.rise_db.get(spell.cell, 0) >= CLEAN_RISE_DB
        and any(spell.start_s < off_s + 3 and on_s < (spell.end_s or off_s) for on_s, off_s in truth.on_s)
    }


def own_and_allowed(truths: Sequence[JammerTruth], spells: Sequence[Spell]) -> list[tuple[set[str], set[str]]]:
    """For each jammer, the cells that its event must hold, and those that it may."""
    noticed = [cells_of(truth, spells) for truth in truths]
    own: list[set[str]] = [set() for _ in truths]
    allowed: list[set[str]] = [set() for _ in truths]
    for cell in set().union(*noticed):
        rises_db = [truth.rise_db[cell] * (cell in cells) for truth, cells in zip(truths, noticed, strict=True)]
        causes = [n for n, rise_db in enumerate(rises_db) if rise_db >= min(JAMMED_RISE_DB, max(rises_db))]
        for number in causes:
            allowed[number].add(cell)
        if len(causes) == 1:
            own[causes[0]].add(cell)
    for spell in spells:
        causes = [number for number, truth in enumerate(truths) if cells_of(truth, [spell])]
        if len(causes) == 1:
            allowed[causes[0]].add(spell.cell)
    return list(zip(own, allowed, strict=True))


def tally(events: Sequence[Event], truths: Sequence[JammerTruth], spells: Sequence[Spell]) -> Counter[str]:
    """A jammer makes one event right at most. One that caused an incident and has no event counts as a wrong event."""
    jammers, held = own_and_allowed(truths, spells), [set(event.cells) for event in events]
    paged = {spell.cell for spell in spells if spell.is_incident}
    fits = [{n for n, cells in enumerate(held) if own <= cells <= allowed} for own, allowed in jammers]
    return Counter(
        events=max(len(events), sum(bool(own & paged) for own, _ in jammers)),
        exact=min(len(set().union(*fits)), sum(map(bool, fits))),
        with_shared=sum(allowed in held for _, allowed in jammers),
    )
