"""The comparison of SEM with learned models, as a job."""

import time

from jamwatch.logs.log import Log
from jamwatch.policy import MODEL_POLICY_TYPE_ID
from rapp_optimizer.data.library import Selection
from rapp_optimizer.fields import Signed
from rapp_optimizer.handover.model_files import ModelFiles
from rapp_optimizer.jobs.contract import JobContext, JobOutcome
from rapp_optimizer.learning.request import ComparisonRequest
from rapp_optimizer.learning.result import ComparisonResult
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.rollout.models import Proposal
from rapp_optimizer.store.folder import DataFolder

COMPARE = "compare"
_PRESENT_S = 300.0
_LEAST_PRESENT_S = 60.0
_PRESENT_ROWS = 1_000_000


class CompareJob(Selection, ComparisonRequest, Signed):
    """The labelled data to use, the models to try, and the limits that one must keep to be recommended."""


def run_comparison(request: CompareJob, context: JobContext) -> JobOutcome:
    from rapp_optimizer.learning.comparison import compare

    context.progress(0.0, "reading the labelled reports")
    found = compare(
        context.library.labelled_logs(request),
        ComparisonRequest(**request.model_dump(include=set(ComparisonRequest.model_fields))),
        present=latest_reports(context.library.archive, request.cells),
        current=context.current_parameters(request.cells),
        progress=lambda share: context.progress(share, "training and scoring"),
    )
    if found.model:
        ModelFiles(DataFolder.of(context.settings)).add(found.model)
    result = found.result
    document = result.model_dump(mode="json")
    return JobOutcome(message=result.verdict.message, result=document, proposal=proposal_of(result))


def proposal_of(result: ComparisonResult) -> Proposal | None:
    """The only source of a model rollout, so a model that the verdict does not recommend cannot have one."""
    if not result.verdict.recommended:
        return None
    content, cells = {"sha256": result.model_sha256}, result.request.cells
    return Proposal(policy_type_id=MODEL_POLICY_TYPE_ID, content=content, cells=cells, note=result.verdict.message)


def latest_reports(archive: Archive, cells: list[str] | None) -> dict[str, Log] | None:
    """The cells' present conditions: the last minutes that were recorded, or less of a large fleet."""
    if not (segments := archive.segments(0, time.time())):
        return None
    end_s = min(max(segment.end_s for segment in segments), time.time()) + 1
    rows = sum(
        segment.rows * min(1, (segment.end_s - end_s + _PRESENT_S) / max(segment.end_s - segment.start_s, 1))
        for segment in segments
        if segment.end_s > end_s - _PRESENT_S
    )
    span_s = max(_LEAST_PRESENT_S, _PRESENT_S * _PRESENT_ROWS / max(rows, _PRESENT_ROWS))
    log = archive.log(end_s - span_s, end_s, cells)
    return {"the latest recordings": log} if len(log) else None
