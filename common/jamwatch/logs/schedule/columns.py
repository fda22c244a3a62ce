"""Which column of a schedule holds what: by its title, or failing that by its values."""

import re
from dataclasses import replace

import pyarrow as pa

from jamwatch.errors import InputError
from jamwatch.logs.parsing.columns import KEY_NAMES, MissingColumnsError, match_columns, plain
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.parsing.words import MISSING_WORDS
from jamwatch.logs.schedule.called_off import NEGATIVE_TITLE
from jamwatch.logs.schedule.zone_mentions import is_surely_a_zone, without_zone

MAX_COLUMNS = 200
_OTHER = "other "


def _titles(words: str, forms: str) -> tuple[str, ...]:
    subjects = ("", "jam ", "jammer ", "jamming ")
    return tuple(who + form.format(word) for who in subjects for word in words.split() for form in forms.split(","))


_TIME_FORMS = "{} time,{},{} at,time {},t {},{} datetime,{} timestamp,{}_s,{}_ms"
_DURATION_UNITS = ("s", "sec", "secs", "seconds", "in seconds", "ms", "min", "mins", "minutes", "in minutes", "hours")
_NAMES = {
    "start": _titles("start begin from started onset", _TIME_FORMS),
    "end": _titles("end stop to until ended stopped finish", _TIME_FORMS),
    "start date": _titles("start begin from", "{} date,date {},{} day"),
    "end date": _titles("end stop to", "{} date,date {},{} day"),
    "date": ("date", "day"),
    "duration": _titles("duration length dur", ",{} ".join(("{}", *_DURATION_UNITS))),
    "zone": ("time zone", "tz", "UTC offset", "GMT offset", "tz offset", "zone"),
    "cell": (*KEY_NAMES["cell"], "cell name", "cells", "sector", "node", "gNB"),
    "ue": (*KEY_NAMES["ue"], "UE name"),
}
# Beside a start and an end, these titles mean something else.
_SECOND_CHOICE = {
    "start": (*_titles("on", _TIME_FORMS), "time", "datetime", "timestamp"),
    "end": _titles("off", _TIME_FORMS),
}
_CELL_TITLE = re.compile(r"(nr|target|serving|affected|jammed|victim)?cells?(id|identity|name|no|number)?")

# Whatever stands under these must be a label. The first is the best.
_LABEL_TITLES = ("label", "jammed", "jamming", "state", "status", "jammerstate", "jammerstatus", "onoff", "jammer")
# Under these, yes and 1 mean that the jammer was on. Under "Jam detected" or "Jammer gain" they do not.
_SWITCH_TITLE = re.compile(
    r"(is)?(jam|jammed|jammer|jamming|interference|attack|tx|transmitting|rf|signal)?\d?"
    r"(on|onoff|active|enabled|state|status|label|flag|present)?"
)
_KIND_TITLE = re.compile(r"(jam|jammer|jamming|interference|attack|signal)?(type|mode|waveform)?")
# These are switched on and off too, or counted from 0, and say nothing of whether the jammer was on.
_ABOUT_SOMETHING_ELSE = re.compile(r"traffic|iperf|alarm|detect|^(ue|gnb)|^jammer(id|no|nr|number|index|gain)$")
_PLAIN_LABELS = {"on", "off", "jammed", "jam", "jamming", "clean"}
_YES_OR_NO = {"yes", "no", "y", "n", "true", "false", "1", "0", "1.0", "0.0"}
# Words of a test plan, beside those that any label column may hold.
_STATUS_WORDS = {
    **dict.fromkeys(("active", "enabled", "running", "done", "completed", "jammer on", "tx on"), "on"),
    **dict.fromkeys(("inactive", "disabled", "idle", "standby", "baseline", "jammer off", "tx off", "no jam"), "off"),
}


class Columns:
    """`choose` finds the header for `read_table`, and `used` then sorts out what was read.

    That leaves the titles that were `ignored`, and in `remarks` the text above the header and in those columns.
    """

    def __init__(self) -> None:
        self.ignored: list[str] = []
        self.remarks: list[str] = []

    def choose(self, titles: list[str]) -> dict[str, int]:
        """Every column with a title is read, since one that is not known by its title may be by its values."""
        bare = [without_zone(title) for title in titles]
        chosen = match_columns(bare, _NAMES, {})
        rest = ["" if place in chosen.values() else title for place, title in enumerate(bare)]
        chosen |= match_columns(rest, {name: each for name, each in _SECOND_CHOICE.items() if name not in chosen}, {})
        for edge in ("start", "end"):
            if edge not in chosen and f"{edge} date" in chosen:
                chosen[edge] = chosen.pop(f"{edge} date")
        if "start" not in chosen or not {"end", "duration"} & chosen.keys():
            self.remarks.append(" ".join(titles))
            wanted = "expected start and end, or start and duration, and if wanted date, time zone, cell, ue and label"
            raise MissingColumnsError(wanted, titles, len(chosen), "Rename them in the file's header")
        others = [place for place, title in enumerate(titles) if title.strip() and place not in chosen.values()]
        return chosen | {f"{_OTHER}{place}": place for place in others[:MAX_COLUMNS]}

    def used(self, table: Table) -> tuple[Table, Table]:
        """Those that are used, under our names, and the others. Both are text, without rows that are only remarks."""
        text = {name: _text(column) for name, column in table.columns.items()}
        names = {name: name for name in text if not name.startswith(_OTHER)}
        rows = [row for row, fields in enumerate(zip(*map(text.get, names), strict=True)) if _is_a_row(fields)]
        values = {name: [column[row] for row in rows] for name, column in text.items()}
        others = {name: (plain(table.titles[name]), values[name]) for name in text if name not in names}
        for ours, find in (("label", _label_column), ("zone", _zone_column), ("cell", _cell_column)):
            if ours not in names and (theirs := find(others)):
                if ours == "label":
                    _require_no_rival(others, theirs, table.titles)
                names[ours] = theirs
                title, fields = others.pop(theirs)
                values[theirs] = _as_labels(title, fields) if ours == "label" else fields
        self.ignored = [table.titles[name] for name in others]
        left_out = sorted({*range(len(table))} - {*rows})
        self.remarks += [*table.comments, *(text[name][row] for name in text for row in left_out)]
        self.remarks += [*self.ignored, *dict.fromkeys(field for name in others for field in text[name])]

        def part(taken: dict[str, str]) -> Table:
            return replace(
                table,
                columns={ours: pa.chunked_array([values[theirs]], pa.string()) for ours, theirs in taken.items()},
                titles={ours: table.titles[theirs] for ours, theirs in taken.items()},
                row_numbers=table.row_numbers[rows],
            )

        return part(names), part({name: name for name in others})


_Others = dict[str, tuple[str, list[str]]]


def _text(column: pa.ChunkedArray) -> list[str]:
    if pa.types.is_nested(column.type):
        return [""] * len(column)
    return [(value or "").strip() for value in column.cast(pa.string()).to_pylist()]


def _is_a_row(fields: tuple[str, ...]) -> bool:
    """A spreadsheet pads a comment to the width of the table."""
    given = [field for field in fields if field]
    return len(given) > 1 or any(not field.startswith("# ") for field in given)


def _zone_column(others: _Others) -> str | None:
    found = (name for name, (_, fields) in others.items() if fields and all(map(is_surely_a_zone, set(fields))))
    return next(found, None)


def _cell_column(others: _Others) -> str | None:
    return next((name for name, (title, _) in others.items() if _CELL_TITLE.fullmatch(title)), None)


def _label_column(others: _Others) -> str | None:
    best = max(others, key=lambda name: _rank_as_label(*others[name]), default=None)
    return best if best and any(_rank_as_label(*others[best])) else None


def _rank_as_label(title: str, fields: list[str]) -> tuple[bool, bool, bool, int]:
    """Values count before titles: under "Jammer" may stand its make, and under "Mode" ON and OFF."""
    written = {field.casefold() for field in fields}
    words = {_STATUS_WORDS.get(word, word) for word in written.difference(MISSING_WORDS)}
    if not words or not title or NEGATIVE_TITLE.search(title) or _ABOUT_SOMETHING_ELSE.search(title):
        return False, False, False, 0
    is_switch = bool(_SWITCH_TITLE.fullmatch(title)) and words <= _PLAIN_LABELS | _YES_OR_NO
    # Among other words, these are then refused, and not taken for jams.
    says_off = bool(words & {"off", "clean"} or ("none" in written and _KIND_TITLE.fullmatch(title)))
    place = _LABEL_TITLES[::-1].index(title) + 1 if title in _LABEL_TITLES else 0
    return title == "label", is_switch, says_off, place


def _require_no_rival(others: _Others, best: str, titles: dict[str, str]) -> None:
    """Two columns that could equally be the label, as those of two jammers, have to agree."""
    rank, fields = _rank_as_label(*others[best]), others[best][1]
    for name, (title, its_fields) in others.items():
        its_rank = _rank_as_label(title, its_fields)
        if its_fields != fields and its_rank[:2] == rank[:2] and its_rank[3] == rank[3] and (rank[1] or its_rank[2]):
            both = f"{titles[best]!r} and {titles[name]!r}"
            raise InputError(f"the columns {both} could both say whether it was jammed; say that in one named label")


def _as_labels(title: str, fields: list[str]) -> list[str]:
    """In a column of notes, only the exceptions are marked."""
    unmarked = "" if title in _LABEL_TITLES or _SWITCH_TITLE.fullmatch(title) else "on"
    return [_STATUS_WORDS.get(field.casefold(), field or unmarked) for field in fields]
