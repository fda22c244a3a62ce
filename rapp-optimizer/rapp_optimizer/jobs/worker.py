"""The process that runs one job. It only reads the store; the rApp writes down what it says."""

import os
import signal
import sys
import threading

from jamwatch.errors import InputError
from jamwatch.service.logging import configure_logging
from rapp_optimizer.data.library import Library
from rapp_optimizer.jobs.contract import JobContext
from rapp_optimizer.jobs.kinds import JOB_KINDS
from rapp_optimizer.jobs.messages import JobInput, JobUpdate
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder

# A job runs at a lower CPU priority than the recorder and the API.
_NICENESS = 5


def main() -> None:
    os.nice(_NICENESS)
    # Some libraries print to standard output. Send that to the log, so that the pipe carries only updates.
    pipe, one_at_a_time = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)

    def send(update: JobUpdate) -> None:
        with one_at_a_time:
            pipe.write(update.model_dump_json().encode() + b"\n")
            pipe.flush()

    job = JobInput.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_the_rapp, daemon=True).start()
    settings = RappSettings(**job.settings)
    configure_logging(settings.log_level)
    database = Database.of(settings)
    library = Library(settings, database, DataFolder.of(settings))
    context = JobContext(
        settings, database, library, job.policies, lambda share, text: send(JobUpdate(share=share, message=text))
    )
    kind = JOB_KINDS[job.kind]
    try:
        send(JobUpdate(outcome=kind.run(kind.request.model_validate(job.request), context)))
    except (InputError, OSError) as error:
        send(JobUpdate(message=str(error), failed=True))


def _end_with_the_rapp() -> None:
    """Standard input closes however the rApp ends. Then kill this process and its children, which share its group."""
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
