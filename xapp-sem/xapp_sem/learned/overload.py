"""Says when a model is too slow for the load. It is better for SEM to decide a report than for it to be shed."""

import time

from xapp_sem.detection.intake import Intake
from xapp_sem.settings import XappSettings


def overload(settings: XappSettings, intake: Intake, *, is_deciding: bool) -> str | None:
    """The sign of overload in the batch in hand, if there is one. In a replay the senders wait instead.

    Being busy is no sign: small batches keep the process busy, and grow cheaper a report as they grow.
    """
    if settings.lossless or intake.in_hand is None:
        return None
    if intake.in_hand.shed:
        return "the xApp was shedding indications"
    # A model that is only in shadow gives way first.
    limit_s = settings.model_max_delay_s / (1 if is_deciding else 2)
    return f"reports waited over {limit_s:g} s" if time.time() - intake.in_hand.oldest_s > limit_s else None
