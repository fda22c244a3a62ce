"""The named scenarios.

The paper's logs are not public. The first eight here follow what its text says of each, and choose the rest.
"""

from dataclasses import replace

from e2_sim.scenarios.layouts import TOWN, constant, on_plan, pulsed, ramping
from e2_sim.scenarios.scenario import (
    IDLE,
    OAI_FIXED_POWER,
    OAI_POWER_CONTROL,
    PING,
    UPLOAD,
    VOICE,
    Jammer,
    PlacedJammer,
    Plan,
    Radio,
    Scenario,
    download,
)
from jamwatch.errors import InputError


def _fixed(gain_db: float, burst_s: float) -> Jammer:
    return Jammer(gain_db, (burst_s, burst_s), (burst_s, 2 * burst_s))


def _variable(gain_db: float) -> Jammer:
    return Jammer(gain_db, (10, 30), (30, 90))


_MIXED = (download(11), download(1), PING, download(5), IDLE)

PAPER = {
    "log1": Scenario("3 UEs, 48 dB, 60 s bursts", 5400, 3, _fixed(48, 60), _MIXED, noisy_share=0.3),
    "log2": Scenario("2 UEs, 48 dB, 60 s bursts", 4800, 2, _fixed(48, 60), (download(5), IDLE), noisy_share=0.3),
    "log3": Scenario("2 UEs, 45 dB, 30 s bursts", 2566, 2, _fixed(45, 30), (download(1), PING), noisy_share=0.3),
    "log4": Scenario("1 UE, 48 dB, 30 s bursts", 1800, 1, _fixed(48, 30), (download(11),), noisy_share=0.3),
    "log5": Scenario("3 UEs, 45 dB, 60 s bursts", 4500, 3, _fixed(45, 60), (PING, IDLE, download(2)), noisy_share=0.3),
    "log6": Scenario("1 idle UE, 48 dB, 30 s bursts, 15 minutes", 926, 1, _fixed(48, 30), (IDLE,), noisy_share=0.3),
    "log7": Scenario("2 UEs, 45 dB, 10 to 30 s bursts", 5100, 2, _variable(45), (download(8), PING), noisy_share=0.3),
    "log8": Scenario("1 UE, 45 dB, 10 to 30 s bursts, 18 hours", 65075, 1, _variable(45), (PING,), noisy_share=0.3),
}


def fleet(cells: int, ues_per_cell: int, duration_s: int, session_s: float | None = None) -> Scenario:
    """Any number of cells, a tenth of them jammed. Without `session_s` it has cells x UEs x seconds rows."""
    jammer = Jammer(45, (10, 30), (15, 90))
    summary = f"{cells} cells of {ues_per_cell} UEs, a tenth of them jammed"
    return Scenario(summary, duration_s, ues_per_cell, jammer, _MIXED, cells, jammed_share=0.1, session_s=session_s)


_CHANGING = (IDLE, PING, VOICE, UPLOAD, download(1), download(11))
_SPARSE = Jammer(45, (10, 30), (120, 300))
_EACH_MINUTE = Jammer(45, (15, 15), (45, 45), first_burst_s=20.5)
_LOADED = (download(1.5), download(0.8), download(0.4))


def _oai_lab(summary: str, jammer: Jammer, radio: Radio = OAI_FIXED_POWER) -> Scenario:
    """Three loaded UEs, as in our OAI recordings."""
    return Scenario(summary, 3600, 3, jammer, _LOADED, radio=radio)


def _in_town(summary: str, duration_s: int, *jammers: PlacedJammer) -> Scenario:
    return on_plan(f"{len(TOWN)} cells on a plan; {summary}", Plan(TOWN, jammers), duration_s)


_IN_THE_CENTRE = ((0, 160, 110),)
_DRIVE = ((60, -900, -250), (150, 0, 150), (240, 900, -100))

SCENARIOS = PAPER | {
    "mobility": Scenario("4 UEs driving, with 10 dB of shadowing", 3600, 4, _SPARSE, _MIXED, moving=True),
    "churn": Scenario("up to 8 UEs that stay for about 90 s", 3600, 8, _variable(45), _MIXED, session_s=90),
    "reattach": Scenario("UEs dropped in an outage return under new ids", 3600, 3, _fixed(50, 60), _MIXED, release_s=5),
    "traffic-changes": Scenario(
        "traffic starts, stops, turns to small packets or uploads", 3600, 3, _SPARSE, _CHANGING, traffic_hold_s=45
    ),
    "many-cells": fleet(cells=50, ues_per_cell=8, duration_s=600, session_s=600),
    "weak": Scenario("a jammer that raises the noise by about 8 dB", 3600, 3, _variable(22), _MIXED),
    "short-bursts": Scenario("2 s bursts every 10 s", 900, 3, Jammer(45, (2, 2), (8, 8), first_burst_s=60), _MIXED),
    "ramp": Scenario("power rises over five minutes", 1800, 3, Jammer(48, (420, 420), (300, 300), ramp_s=300), _MIXED),
    "quiet": Scenario("no jammer", 3600, 3, None, _MIXED, noisy_share=0.3),
    "demo": Scenario("3 UEs, a 15 s burst each minute", 600, 3, _EACH_MINUTE, _MIXED),
    "near-and-far": Scenario(
        "two cells: one near a jammer, one that barely hears it", 3600, 3, _EACH_MINUTE, _MIXED, 2, next_cell_loss_db=24
    ),
    "uplink-only": _oai_lab("uplink noise rises by about 18 dB", replace(_variable(33), links="uplink")),
    "downlink-only": _oai_lab("downlink noise rises by about 15 dB", replace(_variable(30), links="downlink")),
    "power-control": _oai_lab(
        "UEs spend headroom on about 14 dB of uplink noise", replace(_variable(29), links="uplink"), OAI_POWER_CONTROL
    ),
    "part-of-the-cell": Scenario(
        "a jammer reaches 5 of 20 UEs", 1800, 20, replace(_fixed(39, 60), ue_share=0.25), _LOADED
    ),
    "walking": Scenario("3 UEs walk through up to 18 dB of path loss", 3600, 3, _SPARSE, _LOADED, walking=True),
    "idle-release": Scenario(
        "UEs are released after 10 s without traffic",
        3600,
        4,
        _SPARSE,
        (IDLE, download(5)),
        traffic_hold_s=45,
        inactivity_s=10,
    ),
    "hunt": _in_town(
        "an uplink jammer is on for 15 s in 40",
        180,
        PlacedJammer(replace(pulsed(15, 60.5, 15, 25), links="uplink"), _IN_THE_CENTRE),
    ),
    "hunt-ramp": _in_town("power rises over a minute", 240, PlacedJammer(ramping(19, 60.5, 120, 60), _IN_THE_CENTRE)),
    "hunt-moving": _in_town("a jammer drives through", 300, PlacedJammer(constant(14, 60.5, 180), _DRIVE)),
    "hunt-two": _in_town(
        "two jammers at once, one on the uplink only",
        300,
        PlacedJammer(pulsed(10, 60.5, 15, 25), ((0, -750, 200),)),
        PlacedJammer(replace(constant(10, 85.5, 150), links="uplink"), ((0, 800, -250),)),
    ),
}


def named(name: str) -> Scenario:
    if name not in SCENARIOS:
        raise InputError(f"there is no scenario {name!r}; choose from {', '.join(SCENARIOS)}")
    return SCENARIOS[name]
