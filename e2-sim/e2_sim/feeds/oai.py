"""OAI's MAC statistics, as the gNB prints them in its log and in nrMAC_stats.log."""

from dataclasses import dataclass, field
from math import isnan

from e2_sim.feeds.rows import Row, or_zero, transport_blocks

_FRAME_S, _FRAMES = 0.01, 1024
# OAI prints a mean only beside its count, so a log that has no count gets the usual one.
_USUAL_COUNT = 16


@dataclass
class _Link:
    """Counts since the UE attached."""

    first_rounds: int = 0
    second_rounds: int = 0
    total_bytes: float = 0.0


@dataclass
class _Ue:
    number: int
    links: dict[str, _Link] = field(default_factory=lambda: {"dl": _Link(), "ul": _Link()})


class Statistics:
    """One cell's. It prints counters and not rates, so give it every report in order, to one of its two methods."""

    def __init__(self) -> None:
        self._ues: dict[int, _Ue] = {}
        self._attached = 0
        self._first_s: float | None = None
        self._frames = 0

    def log_entry(self, time_s: float, ues: list[tuple[int, Row]]) -> str:
        """With the time stamp that the log option `wall_clock` gives."""
        listed = self.snapshot(time_s, ues)
        return f"{time_s:.6f} [NR_MAC] I Frame.Slot {self._frames % _FRAMES}.0\n{listed}"

    def snapshot(self, time_s: float, ues: list[tuple[int, Row]]) -> str:
        """Every UE's lines, and the empty line that ends them."""
        if self._first_s is None:
            self._first_s = time_s
        frames = round((time_s - self._first_s) / _FRAME_S)
        elapsed_s, self._frames = (frames - self._frames) * _FRAME_S, frames
        self._ues = {rnti: self._ues.get(rnti) or self._attach() for rnti, _ in ues}
        return "".join(_lines(rnti, self._ues[rnti], row, elapsed_s) for rnti, row in dict(ues).items()) + "\n"

    def _attach(self) -> _Ue:
        self._attached += 1
        return _Ue(self._attached)


def _lines(rnti: int, ue: _Ue, row: Row, elapsed_s: float) -> str:
    lines = [] if isnan(row["cqi"]) else [f"CQI {round(or_zero(row['cqi']))}, RI 1, PMI (0,0)"]
    for name, link in ue.links.items():
        good, failed = transport_blocks(row, name)
        link.first_rounds += good + failed
        link.second_rounds += failed
        link.total_bytes += or_zero(row[f"{name}_kbps"]) * 1000 / 8 * elapsed_s
        lines.append(_link_line(name, link, row))
    if not (isnan(row["dl_kbps"]) and isnan(row["ul_kbps"])):
        lines.append(f"MAC:    TX {ue.links['dl'].total_bytes:14.0f} RX {ue.links['ul'].total_bytes:14.0f} bytes")
    further = "".join(f"UE {rnti:04x}: {line}\n" for line in lines)
    return f"UE RNTI {rnti:04x} CU-UE-ID {ue.number} in-sync {_powers(row)}\n{further}"


def _powers(row: Row) -> str:
    # Both are 0 until the UE's first report of headroom.
    text = "PH 0 dB PCMAX 0 dBm" if isnan(row["phr"]) else f"PH {round(row['phr'])} dB PCMAX 20 dBm"
    count = _USUAL_COUNT if isnan(row["rsrp_count"]) else round(or_zero(row["rsrp_count"]))
    if count == 0 or not isnan(row["rsrp_mean"]):
        text += f", average RSRP {round(row['rsrp_mean']) if count else 0} ({count} meas)"
    if count and not isnan(row["dl_sinr"]):
        # OAI divides tenths of a dB as C does, so both parts have the sign.
        tenths = round(10 * row["dl_sinr"])
        whole = int(tenths / 10)
        text += f", average SINR {whole}.{tenths - 10 * whole} ({count} meas)"
    return text


def _link_line(name: str, link: _Link, row: Row) -> str:
    mcs, bler = row[f"{name}_mcs"], row[f"{name}_bler"]
    text = f"{name}sch_rounds {link.first_rounds}/{link.second_rounds}/0/0, {name}sch_errors 0"
    text += ", pucch0_DTX 0" if name == "dl" else ", ulsch_DTX 0"
    if not (isnan(mcs) and isnan(bler)):
        text += f", BLER {min(or_zero(bler), 1):.5f} MCS (0) {round(or_zero(mcs))}"
    if name == "ul" and not isnan(row["ul_snr"]):
        text += f" NPRB 5  SNR {row['ul_snr']:.1f} dB"
    return text
