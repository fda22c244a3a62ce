"""What to label next."""

from typing import Annotated

from fastapi import APIRouter, Query

from rapp_optimizer.api.common import TheParts
from rapp_optimizer.data.review_queue import Question, review_queue
from rapp_optimizer.fields import Name

router = APIRouter(tags=["labels"])


@router.get("/review-queue")
def get_review_queue(
    parts: TheParts, cell: Name | None = None, limit: Annotated[int, Query(ge=1, le=100)] = 6
) -> list[Question]:
    """The suspect spells and borderline incidents whose labels a search would learn most from, best first."""
    return review_queue(parts.database, cell, limit)
