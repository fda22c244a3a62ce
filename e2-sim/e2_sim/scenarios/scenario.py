"""What a scenario may vary.

A scenario's repr, with its plan's, seeds its noise. A new field must stay out of the repr, or it changes every log.
"""

import math
import zlib
from dataclasses import dataclass, field, replace
from typing import Literal

from jamwatch.location.frame import LocalFrame

Span = tuple[float, float]
Links = Literal["both", "uplink", "downlink"]


@dataclass(frozen=True)
class Jammer:
    """A broadband jammer. Each burst and each pause is drawn evenly from its span.

    It raises the noise on `links`, for the first `ue_share` of a cell's UEs, as if it reached one beam or sub-band.
    """

    gain_db: float
    burst_s: Span
    pause_s: Span
    first_burst_s: float | None = None
    ramp_s: float = 0.0
    links: Links = field(default="both", repr=False)
    ue_share: float = field(default=1.0, repr=False)


@dataclass(frozen=True)
class PlacedCell:
    """A cell of a plan. With an `azimuth_deg`, clockwise from north, it has a sector antenna that points there."""

    site: str
    east_m: float
    north_m: float
    azimuth_deg: float | None = None


@dataclass(frozen=True)
class PlacedJammer:
    """A jammer of a plan. The gain of its `signal` is what a cell 1 km away hears of it, before shadowing.

    Its `route` has rows of a time in the log, east and north. It moves evenly between them, and rests at both ends.
    """

    signal: Jammer
    route: tuple[tuple[float, float, float], ...]


@dataclass(frozen=True)
class Plan:
    """Cells and jammers on a map, in metres from the origin of `frame`.

    Power falls with distance to the power of `exponent`. Shadowing is log-normal. The cells of one site share
    `site_correlation` of its variance, and its correlation falls to 1/e when a jammer moves by `decorrelation_m`.
    """

    cells: tuple[PlacedCell, ...]
    jammers: tuple[PlacedJammer, ...]
    exponent: float = 3.5
    shadowing_db: float = 8.0
    site_correlation: float = 0.8
    decorrelation_m: float = 50.0
    frame: LocalFrame = field(default=LocalFrame(39.13, -77.22), repr=False)


@dataclass(frozen=True)
class Radio:
    """Where the gNBs and UEs of real logs differ. The defaults follow the over-the-air logs.

    Each UE draws from the spans its power control's target, and the headroom that it has at rest on the least grant.
    A link breaks below an uplink SNR of `uplink_breaks_db`. With `rsrp_needs_feedback`, RSRP samples are lost along
    with HARQ feedback. A `saturated_share` of the SNR readings are far too high.
    """

    target_snr_db: Span = (24, 31)
    headroom_db: Span = (0, 6)
    uplink_breaks_db: float = -math.inf
    rsrp_needs_feedback: bool = False
    saturated_share: float = 0.0


# The two setups of our OAI recordings. Their links held at an SNR of 3 dB, and broke at -9 dB.
OAI_FIXED_POWER = Radio((22, 31), (0, 0), uplink_breaks_db=-5, rsrp_needs_feedback=True, saturated_share=0.01)
OAI_POWER_CONTROL = replace(OAI_FIXED_POWER, target_snr_db=(18, 19), headroom_db=(26, 34))


@dataclass(frozen=True)
class Traffic:
    """What one UE offers. `fill` is the share of its grants that is payload: small packets leave most as padding."""

    dl_kbps: float
    ul_kbps: float
    fill: float = 1.0


IDLE = Traffic(0, 0)
PING = Traffic(0.74, 0.74, fill=0.03)
VOICE = Traffic(64, 64, fill=0.4)
UPLOAD = Traffic(60, 1100)


def download(mbps: float) -> Traffic:
    """A stream with its acknowledgements."""
    return Traffic(1000 * mbps, 6 * mbps)


@dataclass(frozen=True)
class Scenario:
    """Cells that report once a second.

    Each cell has `ues_per_cell` places, and each place takes its traffic from `traffic` in turn, or at random every
    `traffic_hold_s` on average. A UE stays for `session_s` on average, and a new one takes its place later. With
    `release_s`, the gNB drops a UE whose link has been down for that long, and it returns under a new id. A `noisy`
    share of the UEs lose and garble reports without any jammer. The jammer reaches the first `jammed_share` of the
    cells, each on a schedule of its own, and each `next_cell_loss_db` weaker than the one before.

    With `inactivity_s`, the gNB releases a UE that has had no traffic for that long, and it returns under a new id
    with its traffic. UEs that are `moving` drive, and those that are `walking` go from place to place on foot.

    A `plan` takes the place of `jammer`, and must have as many cells as the scenario.
    """

    summary: str = field(repr=False)
    duration_s: int
    ues_per_cell: int
    jammer: Jammer | None
    traffic: tuple[Traffic, ...] = (download(1),)
    cells: int = 1
    jammed_share: float = 1.0
    traffic_hold_s: float | None = None
    session_s: float | None = None
    release_s: float | None = None
    moving: bool = False
    noisy_share: float = 0.0
    next_cell_loss_db: float = field(default=0.0, repr=False)
    inactivity_s: float | None = field(default=None, repr=False)
    walking: bool = field(default=False, repr=False)
    radio: Radio = field(default=Radio(), repr=False)
    plan: Plan | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.plan is not None and (self.jammer is not None or self.cells != len(self.plan.cells)):
            raise ValueError(f"a scenario with this plan must have {len(self.plan.cells)} cells and no other jammer")

    @property
    def cell_names(self) -> list[str]:
        return [f"cell-{cell + 1:0{len(str(self.cells))}}" for cell in range(self.cells)]

    @property
    def noise_key(self) -> int:
        """Scenarios must not share their noise, or a model trained on one has seen the others."""
        return zlib.crc32(f"{self!r}{self.plan or ''}".encode())
