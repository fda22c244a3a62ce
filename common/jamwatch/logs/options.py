"""What a caller can say about a file before it is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True)
class Limits:
    """`max_bytes` bounds a file both as stored and decompressed."""

    max_bytes: int = 4 * 2**30
    max_rows: int = 25_000_000


# For a log of which only a piece is in memory at a time.
LIMITS_IN_PIECES = Limits(32 * 2**30, 100_000_000)


@dataclass(frozen=True)
class ReadOptions:
    """`columns` maps our column names to the file's, each with a unit in brackets if wanted, or to "-" for none.

    `name` stands for the path in messages, as for an upload. Without `needs_labels`, odd labels are left out and not
    refused. `checks_scales` can be turned off for a log that was accepted before, and covers its clock too.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    limits: Limits = Limits()
    name: str | None = None
    needs_labels: bool = True
    checks_scales: bool = True

    def __post_init__(self) -> None:
        typed = {ours.strip().lower(): theirs.strip() for ours, theirs in self.columns.items()}
        object.__setattr__(self, "columns", typed)
