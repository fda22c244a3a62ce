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
from rapp_optimizer.jobs.messages import News, Order
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder

# Recording and the API come first.
_NICENESS = 5


def main() -> None:
    os.nice(_NICENESS)
    # Libraries print, so the news gets the pipe to itself and all else goes to the log.
    pipe, one_at_a_time = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)

    def tell(news: News) -> None:
        with one_at_a_time:
            pipe.write(news.model_dump_json().encode() + b"\n")
            pipe.flush()

    order = Order.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_the_rapp, daemon=True).start()
    settings = RappSettings(**order.settings)
    configure_logging(settings.log_level)
    database = Database.of(settings)
    library = Library(settings, database, DataFolder.of(settings))
    context = JobContext(
        settings, database, library, order.policies, lambda share, text: tell(News(share=share, message=text))
    )
    kind = JOB_KINDS[order.kind]
    try:
        tell(News(outcome=kind.run(kind.request.model_validate(order.request), context)))
    except (InputError, OSError) as error:
        tell(News(message=str(error), failed=True))


def _end_with_the_rapp() -> None:
    """Standard input closes when the rApp ends, however it does. This process leads a group of its own."""
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
