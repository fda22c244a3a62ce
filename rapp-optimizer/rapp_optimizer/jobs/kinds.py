"""Every kind of job. An entry here gets its route, `POST /jobs/NAME`, with progress, cancel and restart."""

from rapp_optimizer.jobs.compare import COMPARE, CompareJob, run_comparison
from rapp_optimizer.jobs.contract import JobKind
from rapp_optimizer.jobs.search import SearchJob, run_search
from rapp_optimizer.learned.installed import kinds_for

JOB_KINDS = {
    "search": JobKind("Search for better parameters", SearchJob, run_search),
    COMPARE: JobKind("Compare SEM with learned models", CompareJob, run_comparison, kinds_for),
}
