"""The unit in a column's title, and the factor from it to the channel's own."""

import re
import unicodedata

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
KBPS_PER_UNIT = {
    prefix + unit: scale
    for prefix, scale in (("", 1e-3), ("k", 1.0), ("m", 1e3), ("g", 1e6))
    for unit in ("bps", "b/s", "bit/s", "bits/s", "bits/sec")
}
BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_BLER_PER_UNIT = {"%": 0.01, "percent": 0.01, "pct": 0.01, "ratio": 1.0}
_OTHER_UNITS = dict.fromkeys(("db", "dbm", "index", "prbs", "%", "reports"), 1.0)
_STEP = re.compile(r"\s*(-?\d{1,9}(\.\d{1,9})?) +\S+\s*")


def unit_of(title: str) -> str:
    """'Time (UNIX ms)' and 'time_ms' both give 'ms'."""
    stated = BRACKETS.search(unicodedata.normalize("NFKC", title))
    words = stated[1].split() if stated else title.split("_")[1:]
    return words[-1].lower().replace("\N{GREEK SMALL LETTER MU}", "u") if words else ""


def with_unit(title: str, unit: str) -> str:
    return f"{BRACKETS.sub('', title).strip()} ({unit})"


def units_for(name: str) -> dict[str, float]:
    if name == "time":
        return PER_SECOND
    return {"_kbps": KBPS_PER_UNIT, "_bler": _BLER_PER_UNIT}.get(name[2:], _OTHER_UNITS)


def states_unit(name: str, title: str) -> bool:
    return unit_of(title) in units_for(name)


def unit_scale(channel: str, title: str) -> float:
    """A number before the unit, as in '(0.1 dB)', is the size of a step."""
    if not states_unit(channel, title):
        return 1.0
    stated = BRACKETS.search(title)
    step = _STEP.fullmatch(stated[1]) if stated else None
    return units_for(channel)[unit_of(title)] * ((float(step[1]) or 1.0) if step else 1.0)
