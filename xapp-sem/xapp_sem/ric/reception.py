"""Takes indications from RMR, and counts a silence as evidence only once other causes are ruled out.

UEs that vanish together are evidence of jamming. A node that has gone, a dead E2 termination and a pause of this
process all look the same, and each is ruled out here first.
"""

import math
import time

import structlog

from jamwatch.oran.rmr import Transport
from xapp_sem.detection.intake import Intake
from xapp_sem.detection.source import Rank
from xapp_sem.detection.ticks import TICK_S
from xapp_sem.detection.timing import silence_s
from xapp_sem.ric.indications import IndicationReader
from xapp_sem.ric.silences import EXPLANATIONS, silence_causes
from xapp_sem.settings import XappSettings

_PAUSE_S = 3.0  # A shorter one, added to any period, is less than a silence.
_SLOW_ROUND_S = 2.0

log = structlog.get_logger()


class Reception:
    def __init__(self, settings: XappSettings, rmr: Transport, indications: IndicationReader, intake: Intake) -> None:
        self._settings, self._rmr, self._indications = settings, rmr, indications
        self._monitor, self._coverage = intake.monitor, intake.coverage
        self._awake_s = time.monotonic()
        self._excused_until_s = self._taken_until_s = -math.inf
        self._lost_senders = 0

    async def take_indications(self) -> None:
        self._awake_s = time.monotonic()
        while True:
            batch = await self._rmr.receive_indications()
            if not self._settings.lossless:
                self._excuse_our_side(float(batch.arrival_s[0]))
            self._indications.take(batch)
            self._taken_until_s = float(batch.arrival_s[-1])

    def review(self, now_s: float, verified_s: float, cut_off_cells: set[int]) -> float:
        """Say which cells have telemetry, and return the time up to which every indication has been taken.

        `verified_s` is the monotonic time at which the platform last vouched for our subscriptions.
        """
        unverified_s = time.monotonic() - verified_s
        is_verified = unverified_s < self._settings.poll_s + _SLOW_ROUND_S
        self._update_telemetry(is_verified, cut_off_cells)
        until_s = now_s - unverified_s if is_verified else now_s
        if self._rmr.backlog:
            until_s = min(until_s, self._taken_until_s)
        self._excuse_our_side(until_s)
        return until_s

    def _excuse_our_side(self, time_s: float) -> None:
        """The excuse is renewed until the backlog from before its cause has been taken, as each report ends it."""
        paused_s, self._awake_s = time.monotonic() - self._awake_s, time.monotonic()
        if paused_s > _PAUSE_S:
            log.warning("this process was held up; the gap is not taken for jamming", seconds=round(paused_s, 1))
        if paused_s > _PAUSE_S or self._rmr.lost_senders != self._lost_senders:
            self._lost_senders = self._rmr.lost_senders
            self._excused_until_s = time.time() + TICK_S
        if self._excused_until_s > -math.inf:
            self._monitor.excuse_gap()
            if time_s > self._excused_until_s or not self._rmr.backlog:
                self._excused_until_s = -math.inf

    def _update_telemetry(self, is_verified: bool, cut_off_cells: set[int]) -> None:
        """While the platform cannot be asked, only its reports show that a node is still there.

        A cell counts as lost just before its silence would be judged, and no sooner: one slow answer must not hide
        a jammer.
        """
        reader, cells = self._indications, slice(len(self._monitor.cell_names))
        heard_s, period_s = reader.heard_s[cells], reader.period_s[cells]
        is_heard = (heard_s > time.monotonic() - silence_s(period_s) + 2 * TICK_S).tolist()
        silent = [cell for cell in reader.e2_ids if not is_heard[cell]]
        limit_bytes = self._settings.max_indication_bytes
        causes = silence_causes(silent, heard_s, period_s, reader.indication_bytes[cells], limit_bytes)
        causes |= dict.fromkeys(cut_off_cells.intersection(silent), "termination")
        for cell in causes.keys() - reader.silence_causes.keys():
            log.warning("telemetry is lost", node=self._monitor.cell_names[cell], reason=EXPLANATIONS[causes[cell]])
        reader.silence_causes = causes
        for cell in reader.e2_ids:
            self._coverage.set_telemetry(Rank.RIC, cell, is_heard[cell] or (is_verified and cell not in causes))
