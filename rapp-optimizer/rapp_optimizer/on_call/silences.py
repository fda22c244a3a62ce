"""The xApps' silences as one list. The xApps keep them, and each is given those that it lacks."""

import secrets
import time
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from jamwatch.api.on_call import MAX_SILENCE_S, SilenceView
from jamwatch.errors import InputError
from rapp_optimizer.errors import ConflictError, NotFoundError, PeerError
from rapp_optimizer.fields import Cells, Note, Seconds, Signed
from rapp_optimizer.fleet.cells import FleetCells
from rapp_optimizer.fleet.link import XappLink

# A start further ahead is more likely a slip of the year than a plan.
_MAX_AHEAD_S = 366 * 86_400


class SilenceRequest(Signed):
    cells: Cells | None = Field(None, description="Ids or names. Leave out for every cell.")
    start_s: Seconds | None = Field(None, description="Leave out for now.")
    end_s: Seconds
    reason: Annotated[Note, Field(min_length=1, max_length=1000)]


class Silences:
    def __init__(self, links: Sequence[XappLink], cells: FleetCells) -> None:
        self._links, self._cells = links, cells

    def all(self) -> list[SilenceView]:
        """By their starts. Where two xApps differ, one has missed that the silence was ended."""
        copies = sorted((each for link in self._links for each in link.silences), key=lambda each: -each.end_s)
        return sorted({each.id: each for each in copies}.values(), key=lambda each: each.start_s)

    def add(self, request: SilenceRequest) -> SilenceView:
        now_s = time.time()
        start_s = now_s if request.start_s is None else max(request.start_s, now_s)
        if request.end_s <= start_s:
            raise InputError("the silence must end after it starts, and in the future")
        if request.end_s > start_s + MAX_SILENCE_S or start_s > now_s + _MAX_AHEAD_S:
            raise InputError("a silence lasts a week at most, and starts within a year")
        cells = tuple(self._cells.find(request.cells)) if request.cells else None
        about = request.model_dump(include={"end_s", "reason", "author"})
        return self._give_to_all(SilenceView(id=secrets.token_hex(8), cells=cells, start_s=start_s, **about))

    def end(self, silence_id: str) -> SilenceView:
        for silence in self.all():
            if silence.id == silence_id:
                return self._give_to_all(silence.model_copy(update={"end_s": min(silence.end_s, time.time())}))
        raise NotFoundError(f"there is no silence {silence_id!r}")

    def exchange(self, link: XappLink) -> None:
        if not link.problem:
            now_s, ends_s = time.time(), {each.id: each.end_s for each in link.silences}
            for silence in self.all():
                if silence.end_s < ends_s[silence.id] if silence.id in ends_s else silence.end_s > now_s:
                    link.put_silence(silence)

    def _give_to_all(self, silence: SilenceView) -> SilenceView:
        """One xApp is enough to keep it. The others get it when they next answer."""
        kept, failure = None, None
        for link in self._links:
            try:
                kept = kept if link.problem else link.put_silence(silence)
            except PeerError as error:
                failure = error
        if kept is None:
            raise failure or ConflictError("no xApp answers, and it is the xApps that keep silences")
        return kept
