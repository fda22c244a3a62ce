"""The gNB software that a node can act as: what each advertises, how it encodes, and what it tolerates."""

from dataclasses import dataclass, replace
from typing import Literal

from e2_sim.node.stock import Meter, OaiMeter, SrsranMeter
from jamwatch.logs.channels import CHANNELS
from jamwatch.oran.kpm import OID_V2, OID_V3, Stamp, UeKind


@dataclass(frozen=True)
class Stack:
    """`placeholders` are accepted without being advertised.

    A stack that `asserts` stops on a request that it cannot serve and on a deletion as OSC's RIC words it, and takes
    no condition but its slice. One that `keeps_rsrp_state` has NIST's patch.

    A `meter` gives throughput and PRBs as the stock gNB does, from rows whose PRBs are counts if it `is_given_counts`.
    `percentages` are then derived from its PRBs per slot. Without `has_rlc_metrics`, srsRAN knows no throughput, and
    finds no UE for a condition.
    """

    names: tuple[str, ...]
    integers: frozenset[str] = frozenset()
    placeholders: tuple[str, ...] = ()
    styles: tuple[int, ...] = (4,)
    oid: str = OID_V3
    ue_kind: UeKind = UeKind.GNB
    stamp: Stamp = "microseconds"
    real_bits: Literal[32, 64] = 64
    missing: Literal["nan", "no_value"] = "nan"
    sender_name: str | None = None
    asserts: bool = False
    keeps_rsrp_state: bool = False
    offers_mac: bool = False  # FlexRIC's MAC service model
    meter: type[Meter] | None = None
    is_given_counts: bool = False
    percentages: tuple[str, ...] = ()
    has_rlc_metrics: bool = True

    @property
    def is_du(self) -> bool:
        """srsRAN reports from its DU. It stamps a period's start, states the granularity and numbers nothing."""
        return self.ue_kind == UeKind.DU


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


LOSSLESS = Stack(names=tuple(channel.kpm_names[0] for channel in CHANNELS))

OAI = Stack(
    names=_names(
        """DRB.PdcpSduVolumeDL DRB.PdcpSduVolumeUL DRB.RlcSduDelayDl DRB.UEThpDl DRB.UEThpUl
        RRU.PrbTotDl RRU.PrbTotUl"""
    ),
    integers=frozenset(_names("DRB.PdcpSduVolumeDL DRB.PdcpSduVolumeUL RRU.PrbTotDl RRU.PrbTotUl")),
    oid=OID_V2,
    stamp="seconds",
    sender_name="ngran_gNB",
    asserts=True,
    offers_mac=True,
    meter=OaiMeter,
)

_NIST_PATCH = _names(
    """RSRP.Mean RSRP.Minimum RSRP.Quartile1 RSRP.Median RSRP.Quartile3 RSRP.Maximum RSRP.Count N_PRB RSSI RSRQ
    PUSCH_SNR PUCCH_SNR DRB.HarqMcsUl DRB.HarqMcsDl DRB.HarqBlockErrorRateUl DRB.HarqBlockErrorRateDl
    DRB.MacSduRetransmissionRateUl DRB.MacSduRetransmissionRateDl DRB.MacSduErrorRateUl DRB.MacSduErrorRateDl
    CQI_SINGLE_CODEWORD CQI_DUAL_CODEWORD"""
)
NIST = replace(
    OAI,
    names=OAI.names + _NIST_PATCH,
    integers=OAI.integers.union(
        _names("RSRP.Count N_PRB DRB.HarqMcsUl DRB.HarqMcsDl CQI_SINGLE_CODEWORD CQI_DUAL_CODEWORD")
    ),
    oid=OID_V3,
    stamp="microseconds",
    keeps_rsrp_state=True,
    meter=None,
)

_SRSRAN_REALS = _names("DRB.AirIfDelayUl DRB.RlcDelayUl DRB.RlcSduDelayDl DRB.UEThpDl DRB.UEThpUl")
_SRSRAN_INTEGERS = _names(
    """DRB.RlcPacketDropRateDl DRB.RlcSduTransmittedVolumeDL DRB.RlcSduTransmittedVolumeUL
    RRU.PrbAvailDl RRU.PrbAvailUl RRU.PrbTotDl RRU.PrbTotUl RRU.PrbUsedDl RRU.PrbUsedUl"""
)
_SRSRAN_PLACEHOLDERS = ("RSRP", "RSRQ", "CQI")
SRSRAN = Stack(
    names=tuple(sorted(_SRSRAN_REALS + _SRSRAN_INTEGERS)),
    integers=frozenset(_SRSRAN_INTEGERS + _SRSRAN_PLACEHOLDERS),
    placeholders=_SRSRAN_PLACEHOLDERS,
    styles=(1, 2, 3, 4, 5),
    oid=OID_V2,
    ue_kind=UeKind.DU,
    stamp="ntp",
    real_bits=32,
    missing="no_value",
    meter=SrsranMeter,
    percentages=("RRU.PrbTotDl", "RRU.PrbTotUl"),
)

STACKS = {"lossless": LOSSLESS, "nist": NIST, "oai": OAI, "srsran": SRSRAN}
