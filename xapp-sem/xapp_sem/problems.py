"""What is failing now. Each problem is logged when it begins and when it ends, not on every retry."""

import structlog

log = structlog.get_logger()


class Problems(dict[str, str]):
    """From the name of a part to what is wrong with it."""

    def report(self, part: str, problem: str | None) -> None:
        if problem is None:
            if self.pop(part, None) is not None:
                log.info("problem is over", part=part)
        else:
            if part not in self:
                log.warning("problem", part=part, cause=problem)
            self[part] = problem
