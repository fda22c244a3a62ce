"""What a scenario may vary. How the radio behaves is the same in all of them."""

from dataclasses import dataclass, field

Span = tuple[float, float]


@dataclass(frozen=True)
class Jammer:
    """A broadband jammer. Each burst and each pause is drawn evenly from its span."""

    gain_db: float
    burst_s: Span
    pause_s: Span
    first_burst_s: float | None = None
    ramp_s: float = 0.0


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
    """

    summary: str = field(repr=False)  # The repr seeds the noise, which rewording must not change.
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
