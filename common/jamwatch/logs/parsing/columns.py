"""Finds our columns among a file's, whatever their case, punctuation and units."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_NAMES, CHANNELS

Names = Mapping[str, Sequence[str]]

KEY_NAMES: Names = {
    "cell": ("cell", "cell id", "E2 Node ID", "pci"),
    "ue": ("ue", "UE ID", "rnti"),
    "label": ("label",),
}
LOG_NAMES: Names = {
    "time": ("time", "timestamp", "datetime", "time_s", "time_ms", "date"),
    "date": ("date",),
    **KEY_NAMES,
    "source": ("source",),
    **{channel.name: (channel.name, *channel.kpm_names, *channel.csv_names) for channel in CHANNELS},
}
_NIST_ONLY = re.compile(r"drb|nprb$|nrsrpmeas$")
_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_KBPS_PER_UNIT = {
    prefix + unit: scale for prefix, scale in (("", 1e-3), ("m", 1e3), ("g", 1e6)) for unit in ("bps", "b/s", "bit/s")
}
_UNIT_SCALES = {"_kbps": _KBPS_PER_UNIT, "_bler": {"%": 0.01, "percent": 0.01}}
# What srsRAN and OCUDU write where they have no measurement. They clamp the received power to -99.9 to 0 dB, so
# the lower end means that nothing was received, and the upper that the receiver was overloaded.
_SRSRAN_PLACEHOLDERS = {"puschsnrdb": (0.0,), "puschrsrpdb": (0.0, -99.9), "lastphr": (0.0,)}


class MissingColumnsError(InputError):
    """`likeness` orders the lines of a file by how much each looks like its header."""

    def __init__(self, wanted: str, titles: list[str], recognised: int) -> None:
        found = ", ".join(title.strip()[:40] for title in titles[:50])
        super().__init__(f"{wanted}. The columns are: {found}. Map other names with --column OURS=YOURS")
        self.likeness = (recognised, sum(title.strip()[:1].isalpha() for title in titles))


def unit_of(title: str) -> str:
    """'Time (UNIX ms)' and 'time_ms' both give 'ms'."""
    stated = _UNIT.search(unicodedata.normalize("NFKC", title))
    words = stated[1].split() if stated else title.split("_")[1:]
    return words[-1].lower().replace("\N{GREEK SMALL LETTER MU}", "u") if words else ""


def unit_scale(channel: str, title: str) -> float:
    """The factor from the unit in a title to the channel's own."""
    return _UNIT_SCALES.get(channel[2:], {}).get(unit_of(title), 1.0)


def placeholders_of(title: str) -> tuple[float, ...]:
    """The numbers that mean "missing" under this title, in srsRAN's JSON or in a table made from it."""
    return _SRSRAN_PLACEHOLDERS.get(_plain(title), ())


def _plain(title: str) -> str:
    return re.sub(r"[\W_]", "", _UNIT.sub("", unicodedata.normalize("NFKC", title))).casefold()


def match_columns(titles: list[str], names: Names, mapping: Mapping[str, str]) -> dict[str, int]:
    """The place of each of our names that the titles have. The user's mapping comes first, then each name in turn."""
    plain = [_plain(title) for title in titles]
    mapped: dict[str, int] = {}
    for name, title in mapping.items():
        if name not in names:
            raise InputError(f"cannot map a column to {name!r}; the names are {', '.join(names)}")
        exact = [index for index, each in enumerate(titles) if each.strip() == title]
        places = exact or [index for index, each in enumerate(plain) if each and each == _plain(title)]
        if not places:
            raise MissingColumnsError(f"no column {title!r} to read as {name}", titles, len(mapped))
        mapped[name] = places[0]

    taken, chosen = set(mapped.values()), {}
    for name, spellings in names.items():
        if name in mapped:
            chosen[name] = mapped[name]
            continue
        for spelling in filter(plain.__contains__, map(_plain, spellings)):
            places = [index for index, each in enumerate(plain) if each == spelling and index not in taken]
            if len(places) > 1:
                raise InputError(f"columns {places[0] + 1} and {places[1] + 1} could both be {name}; rename one")
            if places:
                chosen[name] = places[0]
                taken.add(places[0])
                break
    return chosen


def log_columns(titles: list[str], mapping: Mapping[str, str]) -> dict[str, int]:
    chosen = match_columns(titles, LOG_NAMES, mapping)
    if "rsrq" not in mapping and any(_NIST_ONLY.match(_plain(title)) for title in titles):
        chosen.pop("rsrq", None)  # NIST's is a quotient of two dBm figures.
    if "time" not in chosen:
        raise MissingColumnsError("no time column: expected time or timestamp", titles, len(chosen))
    if chosen.keys().isdisjoint(CHANNEL_NAMES):
        expected = f"expected one of {', '.join(CHANNEL_NAMES)}, or their KPM names"
        raise MissingColumnsError(f"no usable channel: {expected}", titles, len(chosen))
    return chosen
