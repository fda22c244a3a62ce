"""Works out what importing a schedule would do: the labels that it would add, or why it is refused."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field
from sqlalchemy import func, select

from jamwatch.errors import InputError
from jamwatch.logs.intervals import Interval
from jamwatch.logs.log import Log
from jamwatch.logs.options import DateOrder, Limits, ReadOptions
from jamwatch.logs.schedule.alignment import BetterFit, better_fit, cell_judged, reports_of
from jamwatch.logs.schedule.fit import Reported, require_fit, with_known_cells
from jamwatch.logs.schedule.reader import Schedule, read_schedule
from jamwatch.option_names import as_parameters
from jamwatch.policy.documents import validated
from rapp_optimizer.data.conflicts import Conflict
from rapp_optimizer.data.label_checks import LabelCheck, LabelChecker
from rapp_optimizer.data.labels import LABEL_CODES, LabelDraft, LabelValue, content_of
from rapp_optimizer.data.library import Library
from rapp_optimizer.data.overlaps import overlaps
from rapp_optimizer.fields import Id, Name, Signed, View
from rapp_optimizer.recording.segments import LOG_COLUMNS, log_of
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import CellDetailsRow, CellSpanRow
from rapp_optimizer.store.tables.recordings import SegmentRow

MAX_SCHEDULE_BYTES = 4 << 20
MAX_SCHEDULE_INTERVALS = 10_000
# The recordings are searched for a better fit an hour at a time, and an hour of a whole fleet is too much to read.
MAX_REPORTS_TO_ALIGN = 250_000
_LABEL_NAMES = {code: name for name, code in LABEL_CODES.items()}

Outcome = Literal["new", "repeat", "outside"]


class ImportRequest(Signed):
    log_id: Id | None = Field(None, description="An upload. Leave out for the recordings.")
    name: Name = Field("a schedule", description="What the list of imports calls it, such as the file's name.")
    zone: Name | None = Field(None, description="For times with no zone, as in Europe/Berlin or UTC+2. Default: UTC.")
    date_order: DateOrder | None = None
    shift_s: float = Field(0, ge=-86_400, le=86_400, description="Added to every time, to mend a jammer's clock.")
    clean_between: bool = Field(False, description="Label the time between the intervals clean.")
    skip_outside: bool = Field(False, description="Leave out the rows that touch no report, and do not refuse them.")
    anyway: bool = Field(False, description="Import it in spite of its `doubts`.")


class PlannedLabel(View):
    row: int | None = Field(description="In the file. None for the clean time between rows.")
    start_s: float
    end_s: float
    label: LabelValue
    cell: str | None
    ue: str | None
    reports: int = Field(description="How many it touches.")
    all_counted: bool = Field(description="False if there are more.")
    outcome: Outcome = Field(description="Only `new` ones are stored. A `repeat` stands already.")
    conflicts: list[Conflict]


class Shift(View):
    shift_s: int = Field(description="To add to the `shift_s` that was given.")
    message: str


class Preview(View):
    labels: list[PlannedLabel] = Field(description="Where they overlap, the later in the list wins.")
    columns: dict[str, str] = Field(description="The title that was read for each of our names.")
    ignored_columns: list[str]
    zones: list[str] = Field(description="Those that the times were read in. None for Unix times.")
    lacks_zone: bool = Field(description="Whether the file leaves the zone to `zone`.")
    better_fit: Shift | None
    refusal: str | None = Field(description="Why it cannot be imported.")
    doubts: list[str] = Field(description="Why it is imported only with `anyway`.")


class SchedulePlanner:
    def __init__(self, database: Database, library: Library, checker: LabelChecker) -> None:
        self._database = database
        self._library = library
        self._checker = checker

    def preview(self, path: Path, request: ImportRequest) -> Preview:
        """A file that cannot be read raises an error. One that does not fit the reports is shown, with its refusal."""
        schedule = _read(path, request)
        cells, aliases = self._cells(request.log_id)
        schedule = with_known_cells(schedule, cells, aliases)
        between = list(_gaps(schedule.intervals)) if request.clean_between else []
        rows = [*((None, gap) for gap in between), *schedule.rows.items()]
        drafts = [_draft(interval, request) for _, interval in rows]
        checks = self._checker.check(drafts)
        labels, doubts = [], []
        for (row, interval), check, outcome in zip(rows, checks, _outcomes(drafts, checks), strict=True):
            if row is not None or outcome != "outside":
                described = vars(interval) | dict(check) | {"label": _LABEL_NAMES[interval.label]}
                labels.append(PlannedLabel.model_validate(described | {"row": row, "outcome": outcome}))
            if outcome == "new":
                doubts += [f"{f'row {row}' if row else 'between the rows'}: {doubt}" for doubt in check.doubts]

        by_row = dict(zip(schedule.rows, checks[len(between) :], strict=True))
        touching = [row for row, check in by_row.items() if not check.refusal]
        skips = request.skip_outside and bool(touching)
        better = self._better_fit([schedule.rows[row] for row in (touching if skips else by_row)], request.log_id)
        return Preview(
            labels=labels,
            columns=schedule.columns,
            ignored_columns=schedule.ignored_columns,
            zones=[zone.name for zone in schedule.zones],
            lacks_zone=schedule.lacks_zone,
            better_fit=Shift(shift_s=better.shift_s, message=str(better)) if better else None,
            refusal=_refusal(schedule, by_row, skips, self._reported(request.log_id, cells), better),
            doubts=doubts,
        )

    def _cells(self, log_id: int | None) -> tuple[Sequence[str], list[tuple[str, str]]]:
        """The ids of the cells with reports, and the names that people gave them."""
        with self._database.reading() as session:
            seen = select(CellSpanRow.cell).distinct()
            cells = session.scalars(seen).all() if log_id is None else self._library.uploads.get(log_id).cells
            known = set(cells)
            return cells, [(row.name, row.cell) for row in session.scalars(select(CellDetailsRow)) if row.cell in known]

    def _reported(self, log_id: int | None, cells: Sequence[str]) -> Reported | None:
        if log_id is not None:
            upload = self._library.uploads.get(log_id)
            return Reported(upload.start_s, upload.end_s, cells)
        with self._database.reading() as session:
            first_s, last_s = session.execute(select(func.min(SegmentRow.start_s), func.max(SegmentRow.end_s))).one()
        return None if first_s is None else Reported(first_s, last_s, cells)

    def _better_fit(self, intervals: list[Interval], log_id: int | None) -> BetterFit | None:
        if log_id is not None:
            return better_fit(intervals, reports_of(self._library.uploads.log(log_id)))
        cells = None if (cell := cell_judged(intervals)) is None else [cell]

        def recorded(start_s: float, end_s: float) -> Log:
            return log_of(self._library.archive.table(start_s, end_s, cells, LOG_COLUMNS, MAX_REPORTS_TO_ALIGN))

        with suppress(InputError):
            return better_fit(intervals, recorded)
        return None


def _draft(interval: Interval, request: ImportRequest) -> LabelDraft:
    given = {"label": _LABEL_NAMES[interval.label], "log_id": request.log_id, "author": request.author}
    return validated(LabelDraft, vars(interval) | given)


def _read(path: Path, request: ImportRequest) -> Schedule:
    limits = Limits(MAX_SCHEDULE_BYTES, MAX_SCHEDULE_INTERVALS)
    options = ReadOptions(date_order=request.date_order, limits=limits, name="the schedule")
    schedule, shift_s = read_schedule(path, options, request.zone), request.shift_s
    rows = {
        number: replace(row, start_s=row.start_s + shift_s, end_s=row.end_s + shift_s)
        for number, row in schedule.rows.items()
    }
    return replace(schedule, rows=rows)


def _gaps(intervals: Sequence[Interval]) -> Iterator[Interval]:
    """The rest of the schedule's span, as clean time in each cell that it names.

    The gaps of every cell, and of a cell with a row for one UE, run under the narrower rows, which come later and win.
    """
    first_s, last_s = min(each.start_s for each in intervals), max(each.end_s for each in intervals)
    by_cell: defaultdict[str | None, list[tuple[float, float]]] = defaultdict(list)
    for each in intervals:
        by_cell[each.cell] += [(each.start_s, each.end_s)] if each.ue is None else []
    for cell in [None] if None in by_cell else by_cell:
        covered_to_s = first_s
        for start_s, end_s in [*sorted(by_cell[cell]), (last_s, last_s)]:
            if start_s > covered_to_s:
                yield Interval(covered_to_s, start_s, 0, cell)
            covered_to_s = max(covered_to_s, end_s)


def _outcomes(drafts: Sequence[LabelDraft], checks: Sequence[LabelCheck]) -> list[Outcome]:
    last_places = {content_of(draft): at for at, draft in enumerate(drafts)}
    distinct = [at for at in sorted(last_places.values()) if not checks[at].refusal]
    new, standing = ([at for at in distinct if (checks[at].same_as is None) == is_new] for is_new in (True, False))
    # A new label would hide one that stands, though that comes later in the file. Then the order is laid anew.
    pairs = overlaps([drafts[at] for at in new], [drafts[at] for at in standing])
    hides = any(new[pair.upper] < standing[pair.lower] for pair in pairs)
    stored = {at for at in distinct if at >= new[0]} if hides else set(new)
    return ["outside" if check.refusal else "new" if at in stored else "repeat" for at, check in enumerate(checks)]


def _refusal(
    schedule: Schedule, checks: dict[int, LabelCheck], skips: bool, reported: Reported | None, better: BetterFit | None
) -> str | None:
    for row, check in checks.items():
        if check.refusal and check.reports:
            return str(schedule.fault(row, check.refusal.message))
    try:
        if not skips:
            require_fit(schedule, {row for row, check in checks.items() if not check.refusal}, reported, better)
    except InputError as error:
        return as_parameters(str(error))
    return None
