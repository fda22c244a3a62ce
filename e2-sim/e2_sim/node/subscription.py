"""One admitted action: whether a stack takes it, and the indications that it then gives."""

import numpy as np
from numpy.typing import NDArray

from e2_sim.node.errors import Refused
from e2_sim.node.nist import RsrpState
from e2_sim.node.stacks import Stack
from e2_sim.node.stock import KBPS, percent_of_carrier
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNELS
from jamwatch.oran.e2ap import IndicationIds
from jamwatch.oran.kpm import MESSAGE_FORMAT_OF_STYLE, Action, Condition, IndicationEncoder

_LONGEST_OAI_PERIOD_MS = 10_000
_CHANNEL_OF = {name: index for index, channel in enumerate(CHANNELS) for name in channel.kpm_names}
_CHANNEL_OF |= {"CQI": CHANNEL_INDEX["cqi"]} | dict.fromkeys(("RSRP", "RSRQ", "PUCCH_SNR"), CHANNEL_INDEX["ul_snr"])


def check(stack: Stack, action: Action, period_ms: int) -> None:
    """Raise `Refused` for an action that the stack cannot serve."""
    if action.style not in stack.styles:
        raise Refused(f"report style {action.style} is not offered")
    if unknown := [name for name in action.names if name not in stack.names + stack.placeholders]:
        raise Refused(f"the measurement {unknown[0]} is not offered")
    if action.style == 3 and len(action.names) > 1:
        raise Refused("report style 3 serves one measurement only")
    if stack.asserts and period_ms > _LONGEST_OAI_PERIOD_MS:
        raise Refused("the period must be at most 10 s")
    if stack.asserts and not all(map(_names_a_slice, action.conditions)):
        raise Refused("the condition must be S-NSSAI, equal, and 1 or 4 bytes")


def _names_a_slice(condition: Condition) -> bool:
    is_bytes = isinstance(condition.value, bytes) and len(condition.value) in (1, 4)
    return condition.test == "s_nssai" and condition.comparison == "equal" and is_bytes


class Subscription:
    """Names that no channel of a log stands for are reported as zero."""

    def __init__(
        self, stack: Stack, ids: IndicationIds, action: Action, period_ms: int, own_slice: Condition, max_bytes: int
    ) -> None:
        self.action = action
        self._stack, self._ids = stack, ids
        self._matches_ues = not stack.asserts or own_slice in action.conditions
        self._matches_ues &= stack.has_rlc_metrics or action.style not in (3, 4)
        self._meter = stack.meter(stack.is_given_counts) if stack.meter else None
        self._stamp_lag_s = period_ms / 1000 if stack.is_du else 0.0
        self._sequence = None if stack.is_du else 0
        names = action.names
        self._channels = np.array([_CHANNEL_OF.get(name, 0) for name in names])
        self._zeros = [column for column, name in enumerate(names) if name not in _CHANNEL_OF]
        self._integers = [column for column, name in enumerate(names) if name in stack.integers]
        self._placeholders = [column for column, name in enumerate(names) if name in stack.placeholders]
        self._percentages = [column for column, name in enumerate(names) if name in stack.percentages]
        self._stateful = {column: name for column, name in enumerate(names) if name in RsrpState.NAMES}
        self._encoder = IndicationEncoder(
            names,
            integers=stack.integers,
            real_bits=stack.real_bits,
            missing=stack.missing,
            stamp=stack.stamp,
            sender_name=stack.sender_name,
            granularity_ms=action.granularity_ms if stack.is_du else None,
            ran_ue_id=not stack.is_du,
            message_format=MESSAGE_FORMAT_OF_STYLE[action.style],
            conditions=action.conditions,
            max_bytes=max_bytes,
        )

    def indications(
        self, time_s: float, ue: NDArray[np.int64], values: NDArray[np.float64], rsrp: RsrpState | None
    ) -> list[bytes]:
        """The E2AP PDUs for one period's rows."""
        if not self._matches_ues:
            return []
        measured = self._measure(ue, values, rsrp)
        if self.action.style == 1:
            ue, measured = ue[:1], np.nansum(measured, axis=0, keepdims=True)
        elif self.action.ues:
            chosen = np.isin(ue, self.action.ues)
            if self.action.style == 2:
                chosen &= ~np.isnan(measured[:, -1]) & (chosen.cumsum() == 1)
            ue, measured = ue[chosen], measured[chosen]

        pdus = self._encoder.encode(self._ids, time_s - self._stamp_lag_s, ue, measured, self._sequence)
        if self._sequence is not None:
            self._sequence += len(pdus)
        if self._placeholders and (measured[:, self._placeholders] < 0).any():
            # srsRAN fails to encode a negative placeholder, and sends what it had written.
            return [pdu[: len(pdu) // 2] for pdu in pdus]
        return pdus

    def _measure(
        self, ue: NDArray[np.int64], values: NDArray[np.float64], rsrp: RsrpState | None
    ) -> NDArray[np.float64]:
        if self._meter:
            values = self._meter.read(ue, values)
            if not self._stack.has_rlc_metrics:
                values[:, KBPS] = np.nan
        measured = values.take(self._channels, axis=1)
        if self._percentages:
            measured[:, self._percentages] = percent_of_carrier(measured[:, self._percentages])
        if self._zeros:
            measured[:, self._zeros] = 0
        if self._placeholders:
            measured[:, self._placeholders] = np.trunc(measured[0, self._placeholders])
        if rsrp is not None and self._stateful:
            measured[:, list(self._stateful)] = rsrp.read(ue, list(self._stateful.values()))
        if self._integers:
            measured[:, self._integers] = np.rint(measured[:, self._integers])
        return measured
