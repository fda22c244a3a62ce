"""Measurements written by hand, in seconds from START_S."""

from jamwatch.events.measurements import Burst, Measurement, Swing
from jamwatch.events.spells import Spell

START_S = 1_800_000_000


def hit(cell, on_s, off_s, rise_db=15.0, kind="incident", step_db=None, link="uplink", period_s=1.0, **burst):
    """One burst at a steady level. With no `off_s` it is still on, half a minute later."""
    on_s, step_db = START_S + on_s, rise_db if step_db is None else step_db
    last_s = on_s + 30 if off_s is None else START_S + off_s
    spell = Spell(cell, kind, on_s, on_s + 5, None if off_s is None else last_s + 5, link)
    bursts = (Burst(on_s, last_s, step_db, None if off_s is None else step_db, **burst),)
    return Measurement(spell, bursts, link, period_s, rise_db, swing=Swing(1.0, 1.2, round(last_s - on_s)))


def pulses(cell, count, first_s=0, period_s=40, on_s=15, **fields):
    return [hit(cell, first_s + n * period_s, first_s + n * period_s + on_s, **fields) for n in range(count)]


def chance(rng, duration_s, cells=1000):
    """About 2% of the cells are suspect at any time."""
    starts_s = rng.uniform(-duration_s / 2, duration_s / 2, round(0.02 * cells * duration_s / 30)).round()
    return [
        hit(
            f"fleet-{rng.integers(cells)}",
            at_s,
            at_s + rng.integers(12, 50),
            rng.uniform(0, 6),
            "suspicion",
            rng.uniform(0, 3),
        )
        for at_s in starts_s.tolist()
    ]
