"""Which column of a schedule holds what, and the zones that its titles name."""

import re
from dataclasses import replace

import pyarrow as pa

from jamwatch.logs.parsing.columns import KEY_NAMES, MissingColumnsError, match_columns, plain
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.parsing.units import BRACKETS
from jamwatch.logs.parsing.words import MISSING_WORDS, distinct
from jamwatch.logs.schedule.zones import ZONE_MENTION, zone_named

MAX_COLUMNS = 200
_OTHER = "other "


def _edge(*words: str) -> tuple[str, ...]:
    forms = ("{} time", "{}", "{} at", "time {}", "{} datetime", "{} timestamp", "{}_s", "{}_ms")
    return tuple(subject + form.format(word) for subject in ("", "jam ", "jammer ") for word in words for form in forms)


_NAMES = {
    "start": _edge("start", "begin", "from", "started", "onset"),
    "end": _edge("end", "stop", "to", "until", "ended", "stopped", "finish"),
    "start date": ("start date", "date start", "begin date", "from date", "date from", "start day"),
    "end date": ("end date", "date end", "stop date", "to date", "date to", "end day"),
    "date": ("date", "day"),
    "duration": tuple(
        f"{word} {unit}"
        for word in ("duration", "length", "dur")
        for unit in ("", "s", "sec", "secs", "seconds", "in seconds", "ms", "min", "mins", "minutes", "in minutes", "h")
    ),
    "zone": ("time zone", "tz", "UTC offset", "zone"),
    "cell": (*KEY_NAMES["cell"], "cell name", "cells", "target cell", "serving cell", "sector", "node", "gNB"),
    "ue": (*KEY_NAMES["ue"], "UE name"),
}
# Beside a start and an end, these titles mean something else.
_SECOND_CHOICE = {"start": (*_edge("on"), "time", "datetime", "timestamp"), "end": _edge("off")}

_LABEL_TITLES = ("label", "jammed", "jamming", "state", "status", "jammerstate", "jammerstatus", "onoff", "jammer")
_ABOUT_THE_JAMMER = re.compile(r"jam|interfer|attack|active|enabled|transmit|^(tx|rf|on)(on)?$|stat(e|us)|label")
_PLAIN_LABELS = {"on", "off", "jammed", "jam", "jamming", "clean"}
_YES_OR_NO = {"yes", "no", "y", "n", "true", "false", "1", "0", "1.0", "0.0"}
# Words of a test plan, beside those that any label column may hold.
STATUS_WORDS = {
    **dict.fromkeys(("active", "enabled", "running", "done", "completed", "jammer on", "tx on"), "on"),
    **dict.fromkeys(("inactive", "disabled", "idle", "standby", "baseline", "jammer off", "tx off", "no jam"), "off"),
}
_ZONE_LIKE = re.compile(r"(?i:local.*|.*[a-z] time|.*zeit)|[A-Z]{1,4}T|[+-]\d.*")


class Header:
    """Finds the header for `read_table`, and keeps the lines above it, which often say what zone the times are in."""

    def __init__(self) -> None:
        self._lines_above: list[str] = []

    def choose(self, titles: list[str]) -> dict[str, int]:
        """Every column with a title is read, since one that is not known by its title may be by its values."""
        bare = [_without_zone(title) for title in titles]
        chosen = match_columns(bare, _NAMES, {})
        rest = ["" if place in chosen.values() else title for place, title in enumerate(bare)]
        chosen |= match_columns(rest, {name: each for name, each in _SECOND_CHOICE.items() if name not in chosen}, {})
        for edge in ("start", "end"):
            if edge not in chosen and f"{edge} date" in chosen:
                chosen[edge] = chosen.pop(f"{edge} date")
        if "start" not in chosen or not {"end", "duration"} & chosen.keys():
            self._lines_above.append(" ".join(titles))
            wanted = "expected start and end, or start and duration, and if wanted date, time zone, cell, ue and label"
            raise MissingColumnsError(wanted, titles, len(chosen), "Rename them in the file's header")
        others = [place for place, title in enumerate(titles) if title.strip() and place not in chosen.values()]
        return chosen | {f"{_OTHER}{place}": place for place in others[:MAX_COLUMNS]}

    def zone_above(self) -> str:
        for line in self._lines_above:
            # In "Exported 09:00 UTC", the zone is that of another time.
            mentions = ZONE_MENTION.finditer(line)
            named = [each[0] for each in mentions if not re.search(r"\d:\d\d\s*$", line[: each.start()][-20:])]
            if named:
                return _most_exact(named)
        return ""


def zone_in(title: str) -> str:
    """The text that names a zone, whether or not it is one that is known."""
    if mentions := ZONE_MENTION.findall(title):
        return _most_exact(mentions)
    for text in map(str.strip, BRACKETS.findall(title)):
        if not re.search("(?i)unix|epoch|clock|date", text) and (_ZONE_LIKE.fullmatch(text) or zone_named(text)):
            return str(text)
    return "local" if re.search(r"(?i)[ _]local$", title.strip()) else ""


def used_columns(table: Table) -> tuple[Table, list[str]]:
    """The table as text, with the label's column found and rows that hold only a remark left out; the other titles."""
    texts = {name: column for name, column in table.columns.items() if not pa.types.is_nested(column.type)}
    others = {name: column for name, column in texts.items() if name.startswith(_OTHER)}
    names = {name: name for name in table.columns if not name.startswith(_OTHER)}
    if label := _label_column({name: (plain(table.titles[name]), _words(column)) for name, column in others.items()}):
        names["label"] = label
    columns = {
        ours: [" ".join((value or "").split()) for value in table.columns[theirs].cast(pa.string()).to_pylist()]
        for ours, theirs in names.items()
    }
    rows = [row for row, fields in enumerate(zip(*columns.values(), strict=True)) if any(fields)]
    used = replace(
        table,
        columns={name: pa.chunked_array([[each[row] for row in rows]], pa.string()) for name, each in columns.items()},
        titles={ours: table.titles[theirs] for ours, theirs in names.items()},
        row_numbers=table.row_numbers[rows],
    )
    return used, [title for name, title in table.titles.items() if name not in names.values()]


def _words(column: pa.ChunkedArray) -> set[str]:
    words = {value.casefold() for value in distinct(column)[1]} - set(MISSING_WORDS)
    return {STATUS_WORDS.get(word, word) for word in words}


def _label_column(columns: dict[str, tuple[str, set[str]]]) -> str | None:
    """Values count before titles: under "Jammer" may stand its make, and under "Mode" ON and OFF."""

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        title, words = columns[name]
        is_apt = bool(_ABOUT_THE_JAMMER.search(title))
        holds_labels = bool(words) and words <= (_PLAIN_LABELS | _YES_OR_NO if is_apt else _PLAIN_LABELS)
        place = _LABEL_TITLES[::-1].index(title) + 1 if words and title in _LABEL_TITLES else 0
        # OFF among other words must be refused, not taken for a jam.
        return title == "label", holds_labels and is_apt, holds_labels or bool(words & {"off", "clean"}), place

    best = max(columns, key=rank, default=None)
    return best if best and any(rank(best)) else None


def _without_zone(title: str) -> str:
    if plain(title) == "utcoffset":
        return title
    return re.sub(r"(?i)[ _](in|local)\s*$", "", ZONE_MENTION.sub("", title))


def _most_exact(mentions: list[str]) -> str:
    """Of "local time, CET (UTC+1)", the offset."""
    return max(mentions, key=lambda text: (zone_named(text) is not None, "/" in text, len(text)))
