"""Rows that would count as jams, though a column beside the label says that the jammer was not on."""

import re
from collections.abc import Sequence

from jamwatch.logs.parsing.columns import plain
from jamwatch.logs.parsing.table import Table

_CALLED_OFF = re.compile(r"(cancell?ed|aborted|failed|skipped|postponed|called ?off|not ?(run|done|executed))\b")
# Under such a title, "yes" is the opposite of a jam.
NEGATIVE_TITLE = re.compile(
    rf"{_CALLED_OFF.pattern}|^cancel$|^(is)?clean$|^(no|not|non|un)(jam|interfer|attack|active|transmit)"
    r"|inactive|disabled|^(jam|jammer|jamming|tx|rf)?off$"
)
_DONE_TITLE = re.compile("done|executed|completed|performed|ran")
_YES = {"yes", "y", "true", "1", "1.0", "on", "x", "\N{CHECK MARK}", "\N{HEAVY CHECK MARK}"}
_NO = {"no", "n", "false", "0", "0.0"}


def require_no_jam_called_off(others: Table, labels: Sequence[int]) -> None:
    """Only the operator knows whether such a row's time was clean, or jammed in part."""
    for name, column in others.columns.items():
        title = plain(others.titles[name])
        denials = _YES if NEGATIVE_TITLE.search(title) else _NO if _DONE_TITLE.fullmatch(title) else set()
        for row, (text, label) in enumerate(zip(column.to_pylist(), labels, strict=True)):
            if label == 1 and (text.casefold() in denials or _CALLED_OFF.match(text.casefold())):
                cause = "says that this was no jam; delete the row, or put on and off in a column named label"
                raise others.fault(name, row, cause)
