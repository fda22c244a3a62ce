"""What became of a file's columns when it was read."""

from dataclasses import dataclass, field

from jamwatch.logs.parsing.dialects import INGREDIENTS
from jamwatch.wording import some_of

_MADE_FROM = INGREDIENTS | {"du": "cell"}


@dataclass
class ColumnUse:
    """`used` has the file's titles by our names. `left_out` has a reason by title, empty for a title we do not know.

    `warnings` are about what was lost in reading, and `remarks` about how the rest was understood.
    """

    used: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out[self.used.pop(name)] = reason

    def lines(self) -> list[str]:
        """For a person to read. A file's titles could hold a terminal's control codes."""
        titles: dict[str, list[str]] = {}
        for name, title in self.used.items():
            titles.setdefault(_MADE_FROM.get(name, name), []).append(title[:60])
        used = [name if each == [name] else f"{name}={' and '.join(each)}" for name, each in titles.items()]
        by_reason: dict[str, list[str]] = {}
        for title, reason in self.left_out.items():
            by_reason.setdefault(reason, []).append(title[:60])
        lines = [f"used {', '.join(used)}"]
        lines += [
            f"left out {some_of(each, 40)} ({reason or 'no channel of ours'})" for reason, each in by_reason.items()
        ]
        return ["".join(filter(str.isprintable, line)) for line in (*lines, *self.remarks)]
