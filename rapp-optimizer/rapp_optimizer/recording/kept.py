"""How many days of each kind of report are really being kept, and what an operator should know about that."""

from dataclasses import dataclass

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from jamwatch.wording import some_of
from rapp_optimizer.recording.housekeeping import Housekeeping
from rapp_optimizer.recording.labelled_space import LabelledSpace
from rapp_optimizer.recording.thinning import Level
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.recordings import GapRow, HorizonRow, SegmentRow

_DAY_S = 86_400
_NEARLY_FULL = 0.9
# Damage that cannot be mended would otherwise stand for weeks, and hide newer problems.
_DAMAGE_IS_NEWS_S = _DAY_S


class DaysKept(BaseModel):
    """How far back nothing of this kind has been removed. Days count from when a report was recorded."""

    all_reports: float
    evidence: float = Field(description="Incidents and suspect spells, with their full lead-in.")
    suspect_spells: float = Field(description="With a lead-in of at least a minute.")
    incidents: float
    quiet_sample: float
    summaries: float = Field(description="The calendar days that have any.")


class Kept(BaseModel):
    days: DaysKept
    retention_days: float = Field(description="The setting. Only summaries and labelled time are kept for longer.")
    summary_bytes: int
    labelled_bytes: int = Field(description="An estimate, for labels that housekeeping has not yet counted.")
    labelled_limit_bytes: int
    damaged_files: int = Field(description="Recordings and summaries that are missing or cannot be read.")


@dataclass(frozen=True)
class KeptReport:
    kept: Kept
    problems: list[str]
    warnings: list[str]


def report_kept(database: Database, housekeeping: Housekeeping, space: LabelledSpace) -> KeptReport:
    now_s, max_age_s = housekeeping.steady_s(), housekeeping.max_age_s
    with database.reading() as session:
        horizons_s = {row.thinning: row.written_s for row in session.scalars(select(HorizonRow))}
        query = select(SegmentRow.file, SegmentRow.damaged_s).where(SegmentRow.damaged_s.is_not(None))
        damaged = session.execute(query.order_by(SegmentRow.damaged_s.desc())).all()
        withheld_until_s = session.scalar(select(func.max(GapRow.end_s)).where(GapRow.reason == "withheld"))
    summaries, labelled_bytes = housekeeping.summaries.holdings(), space.used_bytes()

    def days_before(level: Level, not_before_s: float = 0) -> float:
        since_s = max(horizons_s.get(Level.WHOLE, now_s), horizons_s.get(level, 0), not_before_s)
        return round(min(max(now_s - since_s, 0), max_age_s) / _DAY_S, 3)

    def came_early(level: Level) -> bool:
        return level in horizons_s and now_s - horizons_s[level] < max_age_s

    def shortfall(what: str, level: Level) -> str:
        days = f"{days_before(level):.3g} of {max_age_s / _DAY_S:.3g} days"
        return f"{what} for only {days}; raise JAMWATCH_RAPP_RETENTION_GIB, or free the disk if that is nearly full"

    problems = [f"{task} fails: {cause}" for task, cause in dict(housekeeping.problems).items()]
    warnings: list[str] = []
    if came_early(Level.LABELLED_ONLY):
        problems.append(shortfall("the reports of incidents are kept", Level.LABELLED_ONLY))
    elif came_early(Level.INCIDENTS_ONLY):
        problems.append(shortfall("the reports of suspect spells are kept", Level.INCIDENTS_ONLY))
    elif came_early(Level.SHORT_LEAD_INS):
        warnings.append(shortfall("suspect spells keep their full lead-in", Level.SHORT_LEAD_INS))
    if text := space.warning(labelled_bytes):
        (problems if labelled_bytes >= _NEARLY_FULL * space.max_bytes else warnings).append(text)
    if damaged:
        is_news = now_s - (damaged[0].damaged_s or 0) < _DAMAGE_IS_NEWS_S
        (problems if is_news else warnings).append(_damage("recordings", [each.file for each in damaged]))
    if summaries.damaged:
        problems.append(_damage("summaries", summaries.damaged))

    kept = Kept(
        days=DaysKept(
            all_reports=days_before(Level.SAMPLE, withheld_until_s or 0),
            evidence=days_before(Level.SHORT_LEAD_INS),
            suspect_spells=days_before(Level.INCIDENTS_ONLY),
            incidents=days_before(Level.LABELLED_ONLY),
            quiet_sample=days_before(Level.INCIDENTS_ONLY),
            summaries=summaries.days,
        ),
        retention_days=max_age_s / _DAY_S,
        summary_bytes=summaries.size_bytes,
        labelled_bytes=labelled_bytes,
        labelled_limit_bytes=int(space.max_bytes),
        damaged_files=len(damaged) + len(summaries.damaged),
    )
    return KeptReport(kept, problems, warnings)


def _damage(kind: str, files: list[str]) -> str:
    return f"some {kind} are missing or damaged, and are passed over until they are restored: {some_of(files)}"
