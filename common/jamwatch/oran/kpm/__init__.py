"""E2SM-KPM 2.03 and 3.00 in aligned PER: definitions as Python values, and indications as arrays."""

from jamwatch.oran.kpm.action import Action, Cell, decode_trigger, encode_trigger
from jamwatch.oran.kpm.conditions import Condition, slice_condition
from jamwatch.oran.kpm.decoder import IndicationDecoder, Reports, list_reports
from jamwatch.oran.kpm.encoder import IndicationEncoder, Stamp, encode_header
from jamwatch.oran.kpm.function import MESSAGE_FORMAT_OF_STYLE, OID_V2, OID_V3, FunctionDefinition, ReportStyle
from jamwatch.oran.kpm.kernels.refusals import Refusal, explain
from jamwatch.oran.kpm.kernels.ue_id import NO_UE, UeKind
from jamwatch.oran.kpm.ue import ue_key, ue_name, ue_number

__all__ = [
    "MESSAGE_FORMAT_OF_STYLE", "NO_UE", "OID_V2", "OID_V3", "Action", "Cell", "Condition", "FunctionDefinition",
    "IndicationDecoder", "IndicationEncoder", "Refusal", "ReportStyle", "Reports", "Stamp", "UeKind",
    "decode_trigger", "encode_header", "encode_trigger", "explain", "list_reports", "slice_condition", "ue_key",
    "ue_name", "ue_number",
]  # fmt: skip
