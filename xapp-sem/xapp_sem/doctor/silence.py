"""Why a node that is subscribed to sends nothing, and what to do about it. That depends on its stack and its model."""

from jamwatch.api.views import NodeView, SilenceCause
from xapp_sem.doctor.findings import Finding, Verdict, variable
from xapp_sem.ric.silences import EXPLANATIONS

_REMEDIES: dict[SilenceCause, str] = {
    "indication_size": (
        f"Reconnect the node to the RIC, and it is asked for fewer names. {variable('measurements')}=fewest makes "
        "that last. If it has them already, it has too many UEs for this E2 termination."
    ),
    "all_nodes": "Check the E2 termination and its log. Or the UEs have all left, as when the core restarts.",
    "termination": "Check the E2 termination and its log, and restart it if it hangs.",
}
_SIGN_OF_SIZE = 'If the E2 termination logs "Decoding (unpack) E2AP PDU" errors for the node, its reports are too large'
_FEWER_NAMES = f"set {variable('measurements')}=fewest, and reconnect it."
_NO_MAC = f"read the gNB's statistics as a feed, or set {variable('service_model')}=kpm, which has no radio channel."


def explain_silence(node: NodeView, watch_s: float, are_others_heard: bool) -> Finding:
    """The text leaves out the node's name, so that nodes with the same trouble can share a line."""
    is_mac = node.service_model == "mac"
    if cause := node.silence_cause:
        is_full = is_mac and cause == "indication_size"
        remedy = f"It has too many UEs for this E2 termination: {_NO_MAC}" if is_full else _REMEDIES[cause]
        return Finding("indications", "failed", EXPLANATIONS[cause], remedy)
    verdict: Verdict = "warning" if are_others_heard else "failed"
    too_large = f"{_SIGN_OF_SIZE}: {_NO_MAC if is_mac else _FEWER_NAMES}"
    if node.indication_bytes:
        text = f"reported earlier, but none in {watch_s:g} s"
        return Finding("indications", verdict, text, f"That is normal if its UEs have left. {too_large}")
    route = "" if are_others_heard else " Otherwise the E2 termination cannot reach the xApp's RMR port."
    return Finding("indications", verdict, "none since it was subscribed to", f"{_first_step(node)} {too_large}{route}")


def _first_step(node: NodeView) -> str:
    if node.service_model == "mac":
        return "A node with no UE sends nothing: attach one."
    if node.stack == "srsran":
        return (
            "srsRAN and OCUDU report only UEs that have RLC metrics, which are off by default. In the gNB's "
            "configuration, set `metrics.layers.enable_rlc: true`, or before 25.04 `metrics.rlc_report_period: 1000`. "
            "Then attach a UE."
        )
    return f"A node with no UE in the slice sends nothing: attach one, and check {variable('slice_sst')} and _SD."
