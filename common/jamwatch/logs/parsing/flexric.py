"""FlexRIC's table has running totals in place of rates, and often far more reports than say anything."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.log import Log
from jamwatch.logs.parsing.connections import PerUe, UeRows, UeTimes
from jamwatch.logs.parsing.dialects import INGREDIENTS, LINKS
from jamwatch.logs.parsing.findings import Findings

# FlexRIC's xApps ask for a report every 1 to 10 ms, in which most UEs are not scheduled at all.
SHORTEST_PERIOD_S = 0.09
_RATE_PER_TOTAL = {f"{link}_total_{of}": scale for link in LINKS for of, scale in (("bytes", 8 / 1000), ("prbs", 1))}
_THINNED = "reports are thinned"


class FlexricRates:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._times, self._kept_times, self._totals = UeTimes(), UeTimes(), defaultdict[str, PerUe](PerUe)
        # These four tell on which side of the shortest period the median step lies.
        self._short_steps = self._long_steps = 0
        self._longest_short_s, self._shortest_long_s = 0.0, np.inf

    def apply(self, log: Log, rows: UeRows, totals: Mapping[str, NDArray[np.float64]], measured: set[str]) -> Log:
        """The piece with rates in the channels that are not `measured`, and with a row a second if they come faster."""
        before_s = self._times.before(rows)
        self._count(rows.time_s - before_s)
        if self._findings.presume(_THINNED, self._is_median_step_short):
            rows = rows.take(np.floor(rows.time_s) != np.floor(before_s))
        elapsed_s = rows.time_s - self._kept_times.before(rows)
        for name, scale in _RATE_PER_TOTAL.items():
            if name in totals and self._findings.rely_on(("is used", name), INGREDIENTS[name] not in measured):
                total = totals[name][rows.order]
                with np.errstate(all="ignore"):
                    gain = total - self._totals[name].previous(rows, total)
                    # There is no rate in a UE's first row, nor where its total started again.
                    rates = np.where((gain >= 0) & (elapsed_s > 0), gain / elapsed_s, np.nan)
                log.values[rows.order, CHANNEL_INDEX[INGREDIENTS[name]]] = rates * scale
        return log if len(rows.order) == len(log) else log.take(np.sort(rows.order))

    def finish(self) -> list[str]:
        """Returns remarks for the user."""
        self._findings.conclude({_THINNED: (is_thinned := self._is_median_step_short())})
        return ["the reports are under 0.1 s apart, so each UE's first in each second is used"] * is_thinned

    def _count(self, steps_s: NDArray[np.float64]) -> None:
        short_s, long_s = steps_s[steps_s < SHORTEST_PERIOD_S], steps_s[steps_s >= SHORTEST_PERIOD_S]
        self._short_steps += len(short_s)
        self._long_steps += len(long_s)
        self._longest_short_s = short_s.max(initial=self._longest_short_s)
        self._shortest_long_s = long_s.min(initial=self._shortest_long_s)

    def _is_median_step_short(self) -> bool:
        if self._short_steps == self._long_steps:
            return bool((self._longest_short_s + self._shortest_long_s) / 2 < SHORTEST_PERIOD_S)
        return self._short_steps > self._long_steps
