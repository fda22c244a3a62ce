"""The comparison of SEM with learned models, as a job."""

import time

import numpy as np

from jamwatch.errors import InputError
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.policy import MODEL_POLICY_TYPE_ID
from rapp_optimizer.data.labelled_logs import LabelledLogs
from rapp_optimizer.data.library import Selection
from rapp_optimizer.data.sampling import Sample
from rapp_optimizer.fields import Signed
from rapp_optimizer.jobs.contract import JobContext, JobOutcome
from rapp_optimizer.learned.request import ComparisonRequest
from rapp_optimizer.learned.result import ComparisonResult
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.rollout.model_files import ModelFiles
from rapp_optimizer.rollout.models import Proposal
from rapp_optimizer.store.folder import DataFolder

COMPARE = "compare"
_PRESENT_S = 300.0
_LEAST_PRESENT_S = 60.0
_PRESENT_ROWS = 1_000_000


class CompareJob(Selection, ComparisonRequest, Signed):
    """The labelled data to use, the models to try, and the limits that one must keep to be recommended."""


def run_comparison(request: CompareJob, context: JobContext) -> JobOutcome:
    from rapp_optimizer.learned.comparison import compare
    from rapp_optimizer.learned.corpus import MAX_LOGS

    context.progress(0.0, "reading the labelled reports")
    sample = Sample(context.settings.max_rows, MAX_LOGS, _share_of_the_features)
    logs = LabelledLogs(context.database, context.library).gather(request, sample)
    if (note := sample.note()) and not logs:
        raise InputError(f"no labelled log can be used: choose fewer cells, or label less of each. {note}")
    found = compare(
        {each.name: each.log for each in logs},
        ComparisonRequest(**request.model_dump(include=set(ComparisonRequest.model_fields))),
        present=latest_reports(context.library.archive, request.cells),
        current=context.current_parameters(request.cells),
        progress=lambda share: context.progress(share, "training and scoring"),
    )
    if found.model:
        ModelFiles(DataFolder.of(context.settings)).add(found.model)
    result = found.result
    result.notes += [note] if note else []
    document = result.model_dump(mode="json")
    return JobOutcome(message=f"{result.verdict.message} {note}".strip(), result=document, proposal=proposal_of(result))


def _share_of_the_features(log: Log) -> float:
    """A model needs the features of each labelled report, and of the UE's last few before it."""
    from rapp_optimizer.learned.corpus import MAX_FEATURE_ROWS, SEQUENCE_LENGTH

    needed = log.label[np.lexsort((log.time_s, log.ue, log.cell))] != UNKNOWN
    for _ in range(SEQUENCE_LENGTH - 1):
        needed[:-1] |= needed[1:]
    return int(np.count_nonzero(needed)) / MAX_FEATURE_ROWS


def proposal_of(result: ComparisonResult) -> Proposal | None:
    """This is the only source of a model rollout, so a model that is not recommended can never be rolled out."""
    if not result.verdict.recommended:
        return None
    content, cells = {"sha256": result.model_sha256}, result.request.cells
    return Proposal(policy_type_id=MODEL_POLICY_TYPE_ID, content=content, cells=cells, note=result.verdict.message)


def latest_reports(archive: Archive, cells: list[str] | None) -> dict[str, Log] | None:
    """The last minutes that were recorded, to show the cells' present conditions. A large fleet gets fewer minutes."""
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
