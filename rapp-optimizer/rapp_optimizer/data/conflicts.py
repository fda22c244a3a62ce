"""Where new labels say something else than the labels and verdicts that stand."""

from collections.abc import Sequence

from pydantic import Field

from jamwatch.wording import utc_span
from rapp_optimizer.data.labels import VERDICT_OF_LABEL, Label, LabelDraft
from rapp_optimizer.data.overlaps import overlaps
from rapp_optimizer.fields import View
from rapp_optimizer.store.tables.labels import LabelRow


class Conflict(View):
    label: Label = Field(description="The label that stands. With an `incident_id`, it is a verdict.")
    start_s: float = Field(description="Where the two first disagree.")
    end_s: float = Field(description="Where they last do.")
    message: str


def conflicts_of(drafts: Sequence[LabelDraft | LabelRow], standing: Sequence[LabelRow]) -> list[list[Conflict]]:
    """For each draft. Only what shows counts: not the part of a draft, or of a label, that a later one hides."""
    spans: dict[tuple[int, int], tuple[float, float]] = {}
    for overlap in overlaps(drafts, standing):
        if standing[overlap.lower].label not in ("unknown", drafts[overlap.upper].label):
            start_s, end_s = spans.get(pair := (overlap.upper, overlap.lower), (overlap.start_s, overlap.end_s))
            spans[pair] = min(start_s, overlap.start_s), max(end_s, overlap.end_s)
    found: list[list[Conflict]] = [[] for _ in drafts]
    for (upper, lower), (start_s, end_s) in spans.items():
        label = Label.model_validate(standing[lower])
        message = f"{_claim(label)} {utc_span(start_s, end_s)}"
        found[upper].append(Conflict(label=label, start_s=start_s, end_s=end_s, message=message))
    return found


def _claim(label: Label) -> str:
    if label.incident_id is None:
        return f"label {label.id} by {label.author} says {label.label}"
    return f"{label.author} {VERDICT_OF_LABEL[label.label]} incident {label.incident_id}, which says {label.label}"
