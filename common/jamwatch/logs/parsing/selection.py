"""Which of a log's columns are read, as what and in which unit: by the user's word, else by their titles."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_NAMES, CHANNELS
from jamwatch.logs.parsing.columns import (
    ROW_NAMES,
    AmbiguousColumnsError,
    MissingColumnsError,
    Names,
    match_columns,
    plain,
)
from jamwatch.logs.parsing.dialects import INGREDIENTS, TITLE_UNITS, Dialect, dialect_of, respelt
from jamwatch.logs.parsing.units import BRACKETS, states_unit, units_for, with_unit

LEAVE_OUT = "-"
LOG_NAMES: Names = {
    **ROW_NAMES,
    **{channel.name: (channel.name, *channel.kpm_names, *channel.csv_names) for channel in CHANNELS},
}
_NIST_ONLY = re.compile(r"drb|nprb$|nrsrpmeas$")


@dataclass(frozen=True)
class Request:
    """What a user said of our columns: `ul_snr=SINR`, `dl_kbps=rate (Mbps)`, `dl_bler=(%)` or `label=-`."""

    titles: dict[str, str]
    units: dict[str, str]
    left_out: set[str]

    @classmethod
    def parse(cls, mapping: Mapping[str, str]) -> "Request":
        request = cls({}, {}, set())
        for name, text in mapping.items():
            if name not in LOG_NAMES:
                raise InputError(f"cannot map a column to {name!r}; the names are {', '.join(LOG_NAMES)}")
            if text == LEAVE_OUT:
                request.left_out.add(name)
                continue
            unit = BRACKETS.search(text)
            if unit and states_unit(name, text):
                request.units[name] = unit[1]
            if not BRACKETS.fullmatch(text):
                request.titles[name] = text
            elif name not in request.units:
                raise InputError(f"{text} is not a unit of {name}; give one of {', '.join(units_for(name))}")
        return request


@dataclass(frozen=True)
class Selection:
    """`places` go by our names. `reasons` say, by title, why a column that we know is left out all the same.

    `doubts` are for our names that two columns could have.
    """

    places: dict[str, int]
    reasons: dict[str, str]
    doubts: dict[str, AmbiguousColumnsError]
    dialect: Dialect
    request: Request

    def stating_unit(self, name: str, title: str) -> str:
        """The title with the unit that it is read in, where that is known and the title does not say it."""
        if name in self.request.units:
            return with_unit(title, self.request.units[name])
        unit = TITLE_UNITS.get(plain(title)) or self.dialect.units.get(name)
        return with_unit(title, unit) if unit and not states_unit(name, title) else title


def select(titles: list[str], request: Request) -> Selection:
    dialect = dialect_of(titles)
    names = {name: (*LOG_NAMES.get(name, ()), *dialect.names.get(name, ())) for name in (*LOG_NAMES, *dialect.names)}
    # A title that the user named stays as it is.
    pairs = zip(titles, respelt(titles, dialect), strict=True)
    spelt = [title if title.strip() in request.titles.values() else ours for title, ours in pairs]
    places, doubts = _match(spelt, names, request)
    reasons = {titles[place].strip(): "two such columns" for doubt in doubts for place in doubt.places}
    for name in list(places):
        if {name, INGREDIENTS.get(name), "cell" if name == "du" else None} & request.left_out:
            reasons[titles[places.pop(name)].strip()] = "as asked"
    if "rsrq" in places and "rsrq" not in request.titles and any(_NIST_ONLY.match(plain(each)) for each in titles):
        reasons[titles[places.pop("rsrq")].strip()] = "NIST's is a quotient of two dBm figures"
    if "time" not in places:
        raise MissingColumnsError("no time column: expected time or timestamp", titles, len(places))
    if places.keys().isdisjoint((*CHANNEL_NAMES, *INGREDIENTS)):
        expected = f"expected one of {', '.join(CHANNEL_NAMES)}, or their KPM names"
        raise doubts[0] if doubts else MissingColumnsError(f"no usable channel: {expected}", titles, len(places))
    return Selection(
        places, reasons, {each.name: each for each in doubts if each.name not in request.left_out}, dialect, request
    )


def _match(
    titles: list[str], names: dict[str, tuple[str, ...]], request: Request
) -> tuple[dict[str, int], list[AmbiguousColumnsError]]:
    """Two columns with one title cost only that channel. Rows cannot do without their time, cell and UE."""
    doubts: list[AmbiguousColumnsError] = []
    while True:
        try:
            return match_columns(titles, names, request.titles), doubts
        except AmbiguousColumnsError as doubt:
            if doubt.name in {"time", "cell", "ue"} - request.left_out:
                raise
            doubts.append(doubt)
            del names[doubt.name]
