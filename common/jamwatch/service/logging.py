"""Structured logs on standard error: JSON lines, or aligned text on a terminal."""

import logging
import sys

import structlog
from structlog.typing import Processor

from jamwatch.service.settings import LogLevel


def configure_logging(level: LogLevel = "info") -> None:
    """Call once per process. Modules log through `structlog.get_logger()`; libraries' lines take the same form."""
    stamped: list[Processor] = [structlog.processors.add_log_level, structlog.processors.TimeStamper(fmt="iso")]
    rendered: list[Processor] = (
        [structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)]
        if sys.stderr.isatty()
        else [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    )
    formatter = structlog.stdlib.ProcessorFormatter
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(foreign_pre_chain=stamped, processors=[formatter.remove_processors_meta, *rendered]))
    # Libraries stay at warnings: httpx would log each URL, and a webhook's URL is often its secret.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    ours = logging.getLogger("jamwatch")
    ours.setLevel(level.upper())
    structlog.configure(
        processors=[*stamped, formatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(ours.level),
        logger_factory=lambda *_: ours,
    )
