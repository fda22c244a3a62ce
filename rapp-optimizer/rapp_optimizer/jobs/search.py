"""The parameter search, as a job."""

import math

from rapp_optimizer.data.labelled_logs import LabelledLogs
from rapp_optimizer.data.labels import labels_on
from rapp_optimizer.data.library import Selection
from rapp_optimizer.data.sampling import Sample
from rapp_optimizer.fields import Signed
from rapp_optimizer.jobs.contract import JobContext, JobOutcome
from rapp_optimizer.rollout.models import Proposal
from rapp_optimizer.tuning.request import SearchRequest
from rapp_optimizer.tuning.result import BlockingLabel


class SearchJob(Selection, SearchRequest, Signed):
    """The labelled data to use, the values to try, and the limits that a candidate must keep."""


def run_search(request: SearchJob, context: JobContext) -> JobOutcome:
    from rapp_optimizer.tuning.search import search

    context.progress(0.0, "reading the labelled reports")
    sample = Sample(context.settings.max_rows)
    logs = LabelledLogs(context.database, context.library).gather(request, sample)
    result = search(
        {each.name: each.log for each in logs},
        context.current_parameters(request.cells),
        request,
        progress=lambda share: context.progress(share, "searching"),
        dask_address=context.settings.dask_address,
    )
    if blocking := result.blocking_label:
        blocking.log_id = next(each.log_id for each in logs if each.name == blocking.log)
        blocking.label_id = _stored_label(blocking, context)
        result.message += f" It is label {blocking.label_id}." if blocking.label_id else " It is in the file itself."
    if note := sample.note():
        result.message, result.not_used = f"{result.message} {note}", note
    proposal = None
    if result.outcome == "improved":
        content = {"parameters": result.parameters.model_dump(mode="json")}
        proposal = Proposal(content=content, cells=request.cells, note=result.message)
    return JobOutcome(message=result.message, result=result.model_dump(mode="json"), proposal=proposal)


def _stored_label(blocking: BlockingLabel, context: JobContext) -> int | None:
    """Find the stored label that applies to the report which blocks the search."""
    with context.database.reading() as session:
        rows = labels_on(session, blocking.log_id, blocking.disputed_s, math.nextafter(blocking.disputed_s, math.inf))
    matching = [row.id for row in rows if row.cell in (None, blocking.cell) and row.label == blocking.label]
    return matching[-1] if matching else None
