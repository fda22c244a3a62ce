"""Works out which service models a node can be read by, and whether it has a radio at all.

FlexRIC's agent offers every model that is installed, whatever the node is. On an OAI CU, the first MAC report follows
a null pointer. So that model is asked only of a node that is shown to have a MAC, and of none that may be a CU.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from jamwatch.api.views import NodeStack, ServiceModel
from jamwatch.errors import InputError
from jamwatch.oran.mac import wire as mac
from xapp_sem.ric.e2_manager import NodeInfo, RanFunction
from xapp_sem.ric.request import LONGEST_OAI_PERIOD_MS, Offer, Request, kpm_offer, mac_request, request_for
from xapp_sem.settings import XappSettings

# How the names begin that only a DU can measure, and those that srsRAN's, OCUDU's and OAI's CUs offer.
_DU_NAMES = ("RRU.", "DRB.UEThp", "DRB.Rlc", "L1M.", "CARR.")
_CU_NAMES = ("RRC.", "UECNTX.", "MR.", "DRB.Pdcp", "DRB.PacketSuccessRateUlgNBUu")


@dataclass(frozen=True)
class ServiceModels:
    """What one node offers. `mac_function_id` is None unless it is safe to ask for."""

    kpm: Offer | None
    kpm_refusal: str
    mac_function_id: int | None
    stack: NodeStack | None
    has_radio: bool

    def requests(self, settings: XappSettings, is_crowded: bool = False) -> dict[ServiceModel, Request]:
        """Those that could show jamming. Raises InputError if there is none, and the node has a radio."""
        requests: dict[ServiceModel, Request] = {}
        refusal = self.kpm_refusal
        if self.kpm:
            try:
                requests["kpm"] = request_for(self.kpm, settings, is_crowded)
            except InputError as error:
                refusal = str(error)
        if self.mac_function_id is not None:
            requests["mac"] = mac_request(self.mac_function_id, min(settings.period_ms, LONGEST_OAI_PERIOD_MS))
        if self.has_radio and not requests:
            raise InputError(refusal)
        if settings.service_model == "kpm" and requests.keys() == {"mac"}:
            raise InputError(f"{refusal}; it offers the MAC service model, which `service_model` has turned off")
        return requests


def best_of(requests: Mapping[ServiceModel, Request], settings: XappSettings) -> Request:
    """KPM with radio channels comes first, since only it can have the RSRP that tells jamming from distance."""
    kpm = requests.get("kpm")
    if kpm and (kpm.has_radio_channels or settings.service_model == "kpm" or "mac" not in requests):
        return kpm
    return requests["mac"]


def service_models_of(node: str, info: NodeInfo) -> ServiceModels:
    kpm, refusal = None, ""
    try:
        kpm = kpm_offer([function for function in info.ran_functions if not _is_flexrics_own(function)])
    except InputError as error:
        refusal = str(error)
    names = [name for style in kpm.definition.styles for name in style.names] if kpm else []
    has_du_names = any(name.startswith(_DU_NAMES) for name in names)
    # OSC's termination names a DU "gnbd_" and a CU-UP "gnbc_". Only later E2 managers also give the type.
    is_du = info.node_type == "gNB_DU" or node.startswith("gnbd_")
    may_be_cu = not is_du and (
        info.node_type == "gNB_CU_UP"
        or node.startswith("gnbc_")
        or "e1" in info.interfaces
        or info.interfaces >= {"ng", "f1"}
        or (kpm is not None and all(name.startswith(_CU_NAMES) for name in names))
    )
    has_mac = not may_be_cu and (is_du or has_du_names or info.interfaces in ({"ng"}, {"f1"}))
    mac_function_id = next((each.ran_function_id for each in info.ran_functions if _is_mac(each)), None)
    stack: NodeStack | None = None
    if any(map(_is_flexrics_own, info.ran_functions)):
        stack = "oai"
    elif kpm and kpm.survives_deletion:
        stack = "srsran"
    return ServiceModels(kpm, refusal, mac_function_id if has_mac else None, stack, has_du_names or not may_be_cu)


def _is_mac(function: RanFunction) -> bool:
    return function.definition_hex.lower().removesuffix("00") == mac.DEFINITION.hex()


def _is_flexrics_own(function: RanFunction) -> bool:
    """Its MAC, RLC, PDCP and other models share the start of a made-up OID."""
    return _is_mac(function) or function.ran_function_oid.strip().startswith(mac.OID.removesuffix("142.0"))
