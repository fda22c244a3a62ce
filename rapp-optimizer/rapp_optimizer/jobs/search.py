"""The parameter search, as a job."""

from rapp_optimizer.data.library import Selection
from rapp_optimizer.fields import Signed
from rapp_optimizer.jobs.contract import JobContext, JobOutcome
from rapp_optimizer.rollout.models import Proposal
from rapp_optimizer.tuning.request import SearchRequest


class SearchJob(Selection, SearchRequest, Signed):
    """The labelled data to use, the values to try, and the limits that a candidate must keep."""


def run_search(request: SearchJob, context: JobContext) -> JobOutcome:
    from rapp_optimizer.tuning.search import search

    context.progress(0.0, "reading the labelled reports")
    result = search(
        context.library.labelled_logs(request),
        context.current_parameters(request.cells),
        request,
        progress=lambda share: context.progress(share, "searching"),
        dask_address=context.settings.dask_address,
    )
    proposal = None
    if result.outcome == "improved":
        content = {"parameters": result.parameters.model_dump(mode="json")}
        proposal = Proposal(content=content, cells=request.cells, note=result.message)
    return JobOutcome(message=result.message, result=result.model_dump(mode="json"), proposal=proposal)
