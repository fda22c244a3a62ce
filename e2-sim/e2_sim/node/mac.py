"""The MAC service model as OAI serves it: running totals for every UE, whatever its slice."""

import numpy as np
from numpy.typing import NDArray

from e2_sim.node.errors import Refused
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.oran.e2ap import IndicationIds, encode_indication
from jamwatch.oran.kpm import ue_number
from jamwatch.oran.mac import wire

_LONGEST_PERIOD_MS = 10_000
_ENVELOPE_BYTES = 64
_LATEST_VALUES = {"pusch_snr_db": "ul_snr", "cqi": "cqi", "phr_db": "phr"} | {
    f"{link}_{name}": f"{link}_{name}" for link in wire.LINKS for name in ("mcs", "bler")
}
_PRBS_PER_TRANSMISSION = 20
_MOST_PER_S = 1e9


class MacSubscription:
    """A value that a log lacks keeps its last reading, or 0, as in the gNB. A log's PRBs are taken as per second."""

    def __init__(self, ids: IndicationIds, trigger: bytes, max_bytes: int) -> None:
        self.period_ms = wire.decode_trigger(trigger)
        if self.period_ms > _LONGEST_PERIOD_MS:
            raise Refused("the period must be at most 10 s")
        self._ids = ids
        self._ues_per_message = (max_bytes - _ENVELOPE_BYTES) // wire.RECORD.itemsize
        self._records = np.zeros(0, wire.RECORD)  # by RNTI
        self._reported_s = np.zeros(0)

    def indications(self, time_s: float, ue: NDArray[np.int64], values: NDArray[np.float64]) -> list[bytes]:
        """The E2AP PDUs for one period's rows. With no UE there are none."""
        rnti = (ue_number(ue) - 1) % wire.LAST_RNTI + 1
        if (new := rnti.max(initial=0) + 1 - len(self._records)) > 0:
            self._records = np.append(self._records, np.zeros(new, self._records.dtype))
            self._reported_s = np.append(self._reported_s, np.full(new, np.inf))
        records = self._records[rnti]
        records["rnti"] = rnti
        _note_latest(records, values)
        _count_traffic(records, values, np.maximum(time_s - self._reported_s[rnti], 0))
        self._records[rnti], self._reported_s[rnti] = records, time_s
        parts = (records[first : first + self._ues_per_message] for first in range(0, len(ue), self._ues_per_message))
        return [encode_indication(self._ids, wire.HEADER, wire.encode_message(time_s, part)) for part in parts]


def _note_latest(records: wire.Records, values: NDArray[np.float64]) -> None:
    for field, channel in _LATEST_VALUES.items():
        latest = values[:, CHANNEL_INDEX[channel]]
        is_known = np.isfinite(latest)
        latest = latest[is_known].clip(-128, 127)
        records[field][is_known] = latest if records[field].dtype.kind == "f" else np.rint(latest).astype(np.int8)


def _count_traffic(records: wire.Records, values: NDArray[np.float64], elapsed_s: NDArray[np.float64]) -> None:
    for link in wire.LINKS:
        kbits, prbs = (
            np.nan_to_num(values[:, CHANNEL_INDEX[f"{link}_{name}"]]).clip(0, _MOST_PER_S) * elapsed_s
            for name in ("kbps", "prbs")
        )
        transmissions = np.maximum(np.ceil(prbs / _PRBS_PER_TRANSMISSION), kbits > 0)
        repeats = transmissions * records[f"{link}_bler"].clip(0, 1)
        growth = {"bytes": kbits * 1000 / 8, "prbs": prbs, "round_1": transmissions, "round_2": repeats}
        for name, amount in growth.items():
            total = records[f"{link}_{name}"]
            total += np.rint(amount).astype(np.uint64).astype(total.dtype)
