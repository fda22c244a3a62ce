"""Status for people, and health and metrics for machines."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, PROCESS_COLLECTOR, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.exc import DatabaseError

from rapp_optimizer.api.common import TheParts
from rapp_optimizer.data.labels import standing_labels
from rapp_optimizer.jobs.queue import JobState
from rapp_optimizer.parts import Parts, Shard
from rapp_optimizer.recording.kept import Kept, report_kept
from rapp_optimizer.rollout.models import RolloutState
from rapp_optimizer.store.tables.recordings import SegmentRow
from rapp_optimizer.store.tables.rollouts import JobRow, RevisionRow

router = APIRouter(tags=["monitoring"])
open_router = APIRouter(tags=["monitoring"])

_RECENT_ROLLOUTS = 200


class XappStatus(BaseModel):
    xapp: str
    url: str
    connected: bool = Field(description="It answers, and both its streams are being read.")
    cells: int
    last_answer_s: float | None
    recorded_reports: int = Field(description="Since this rApp started, like the next.")
    lost_reports: int


class Status(BaseModel):
    problems: list[str] = Field(description="Whatever is failing now.")
    warnings: list[str] = Field(description="What is worth knowing, and needs nobody tonight.")
    xapps: list[XappStatus]
    a1_via: str
    auto_approve: bool
    database: str
    recording_bytes: int
    kept: Kept
    disk_free_bytes: int
    now_s: float


@router.get("/status")
def get_status(parts: TheParts) -> Status:
    """The links to the xApps, the recording, the disk and A1."""
    problems = [problem for shard in parts.shards for problem in _problems(shard)]
    if parts.pusher.problem:
        problems.append(f"A1: {parts.pusher.problem}")
    problems += [f"{destination}: {cause}" for destination, cause in dict(parts.watchdog.problems).items()]
    if (free_bytes := parts.folder.free_bytes()) <= parts.folder.reserve_bytes:
        problems.append(f"the disk is full: {free_bytes >> 20:,} MiB are free, so uploads and recording have stopped")
    report = report_kept(parts.database, parts.housekeeping, parts.labelled_space)
    with parts.database.reading() as session:
        recording_bytes = int(session.scalar(select(func.sum(SegmentRow.size_bytes))) or 0)
    xapps = [
        XappStatus(
            xapp=shard.link.name,
            url=shard.link.shown_url,
            connected=not (shard.link.problem or shard.streams.problems),
            cells=len(shard.link.cells),
            last_answer_s=shard.link.last_answer_s,
            recorded_reports=shard.recorder.recorded_reports,
            lost_reports=shard.recorder.lost_reports,
        )
        for shard in parts.shards
    ]
    return Status(
        problems=problems + report.problems,
        warnings=report.warnings,
        xapps=xapps,
        a1_via=parts.settings.a1_via,
        auto_approve=parts.settings.auto_approve,
        database=parts.database.engine.name,
        recording_bytes=recording_bytes,
        kept=report.kept,
        disk_free_bytes=free_bytes,
        now_s=time.time(),
    )


def _problems(shard: Shard) -> Iterator[str]:
    xapp = f"the xApp at {shard.link.name}"
    if shard.link.problem:
        yield shard.link.problem if shard.link.was_asked else f"{xapp} has not been asked yet"
    else:
        yield from (f"the stream of {name} from {xapp}: {text}" for name, text in dict(shard.streams.problems).items())
    if shard.recorder.problem:
        yield f"not recording {xapp}: {shard.recorder.problem}"


@open_router.get("/healthz")
async def alive() -> dict[str, str]:
    """The process answers."""
    return {"status": "alive"}


@open_router.get("/readyz", responses={503: {"description": "The database does not answer."}})
def ready(parts: TheParts) -> Response:
    """The database answers too. An xApp that is down does not count: labels can still be taken."""
    try:
        with parts.database.reading() as session:
            session.scalar(select(func.max(JobRow.id)))
    except DatabaseError:
        return JSONResponse({"status": "the database does not answer"}, 503)
    return JSONResponse({"status": "ready"})


@open_router.get("/metrics", response_class=PlainTextResponse)
def metrics(parts: TheParts) -> Response:
    """For Prometheus."""
    registry = CollectorRegistry(auto_describe=False)
    registry.register(PROCESS_COLLECTOR)
    registry.register(_Metrics(parts))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class _Metrics(Collector):
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def collect(self) -> Iterator[Metric]:
        parts, status = self._parts, get_status(self._parts)
        with parts.database.reading() as session:
            jobs = Counter(session.scalars(select(JobRow.state)))
            labels = session.scalar(select(func.count()).select_from(standing_labels().subquery())) or 0
            unconfirmed = RevisionRow.latest & RevisionRow.confirmed_s.is_(None)
            oldest_s = session.scalar(select(func.min(RevisionRow.created_s)).where(unconfirmed)) or status.now_s
        rollouts = Counter(rollout.state for rollout in parts.rollouts.recent(_RECENT_ROLLOUTS))
        for name, text, value in [
            ("recording_ok", "Whether recordings can be written.", not any(s.recorder.problem for s in parts.shards)),
            ("recording_bytes", "Size of the recordings.", status.recording_bytes),
            ("housekeeping_ok", "Whether old recordings can be removed and merged.", not parts.housekeeping.problems),
            ("damaged_files", "Recordings and summaries that cannot be read.", status.kept.damaged_files),
            ("labelled_bytes", "Size of the reports that labels keep.", status.kept.labelled_bytes),
            ("labelled_limit_bytes", "Size past which labels are refused.", status.kept.labelled_limit_bytes),
            ("disk_free_bytes", "Free space for the data folder.", status.disk_free_bytes),
            ("labels", "Labels that stand.", labels),
            ("unconfirmed_revision_age_seconds", "Longest wait for the xApps to confirm.", status.now_s - oldest_s),
        ]:
            yield GaugeMetricFamily(f"jamwatch_rapp_{name}", text, value=value)
        for name, text, label, values in [
            ("xapp_up", "Whether the xApp is connected.", "xapp", {x.xapp: int(x.connected) for x in status.xapps}),
            ("kept_days", "How far back nothing of this kind has been removed.", "kind", dict(status.kept.days)),
            ("jobs", "Jobs.", "state", {state: jobs[state] for state in get_args(JobState)}),
            ("rollouts", "Recent rollouts.", "state", {state: rollouts[state] for state in get_args(RolloutState)}),
        ]:
            family = GaugeMetricFamily(f"jamwatch_rapp_{name}", text, labels=[label])
            for key, count in values.items():
                family.add_metric([key], count)
            yield family
        for name, text in [("recorded_reports", "Reports written."), ("lost_reports", "Reports known to be missed.")]:
            yield CounterMetricFamily(f"jamwatch_rapp_{name}", text, sum(getattr(x, name) for x in status.xapps))
