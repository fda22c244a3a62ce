"""Works out what to ask a node for. A name or a style that it does not advertise stops an OAI gNB."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from jamwatch.api.views import ServiceModel
from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNELS, TRAFFIC_CHANNELS, Role
from jamwatch.oran.kpm import Action, FunctionDefinition, decode_trigger, encode_trigger, slice_condition
from jamwatch.oran.mac import rates, wire
from xapp_sem.ric.e2_manager import RanFunction
from xapp_sem.settings import XappSettings

MAX_ACTION_BYTES = 1024  # The subscription manager's buffer.
LONGEST_OAI_PERIOD_MS = 10_000  # Its agent aborts on a longer one.

_ORAN_OID = "1.3.6.1.4.1.53148."
_KPM_OID = re.compile(re.escape(_ORAN_OID) + r"1\.\d+\.2\.2")
# The styles that report every UE without being told their ids, best first.
_PER_UE_STYLES = (4, 3)
# NIST's patch evaluates names in the order asked. Reading the count, or in v1.4.2 `RSRQ`, resets the samples and
# takes the snapshot that the order statistics come from.
_NIST_ORDER = ("RSRP.Mean", "RSRP", "RSRP.Count", "N_RSRP_MEAS", "RSSI", "RSRQ")
_NIST_COUNTS = frozenset(CHANNELS[CHANNEL_INDEX["rsrp_count"]].kpm_names)

# Each name is repeated for every UE in every report. SEM reads no channel without a role, and the median only where
# there is no upper quartile.
_UNUSED_CHANNELS = frozenset(channel.name for channel in CHANNELS if channel.role == Role.NONE)
# The uplink's SNR, the downlink's MCS and bits per PRB, and the signal power and the load that explain them.
_FEWEST_CHANNELS = frozenset({"rsrp_mean", "rsrp_count", "ul_snr", "dl_mcs", "dl_kbps", "ul_kbps", "dl_prbs"})


@dataclass(frozen=True)
class Request:
    """`resets_samples` means that each report empties counters that all the node's subscribers share.

    Only KPM has a style and names.
    """

    function_id: int
    style: int | None
    names: tuple[str, ...]
    channels: tuple[str, ...]
    period_ms: int
    trigger: bytes
    action: bytes
    prefers_ntp: bool = False
    resets_samples: bool = False
    service_model: ServiceModel = "kpm"

    @property
    def has_radio_channels(self) -> bool:
        return not set(self.channels) <= set(TRAFFIC_CHANNELS)


@dataclass(frozen=True)
class Offer:
    """A node's KPM function."""

    function_id: int
    definition: FunctionDefinition

    @property
    def style(self) -> int:
        return next((style for style in _PER_UE_STYLES if self.definition.names(style)), _PER_UE_STYLES[0])

    @property
    def names(self) -> tuple[str, ...]:
        return self.definition.names(self.style)

    @property
    def is_nist(self) -> bool:
        return not _NIST_COUNTS.isdisjoint(self.names)

    @property
    def is_our_simulator(self) -> bool:
        return any(name.startswith("Jamwatch.") for name in self.names)

    @property
    def survives_deletion(self) -> bool:
        """Only srsRAN and OCUDU are known to. They offer all five report styles, which OAI's agent does not."""
        return {style.style for style in self.definition.styles} >= {1, 2, 3, 4, 5}


def channels_by_name(settings: XappSettings) -> dict[str, str]:
    """Every measurement name that can be read, and its channel. Of two names for a channel, the earlier wins."""
    known = {name: channel.name for channel in CHANNELS for name in channel.kpm_names} | {"RSRP": "rsrp_mean"}
    return settings.kpm_names | known | settings.kpm_names


def kpm_offer(functions: Sequence[RanFunction]) -> Offer:
    """Pick the function by its OID. Simulators make theirs up, so those are judged by their definition."""
    refusal = "it offers no KPM function"
    for function in sorted(functions, key=lambda each: not _KPM_OID.fullmatch(each.ran_function_oid.strip())):
        oid = function.ran_function_oid.strip()
        is_kpm = _KPM_OID.fullmatch(oid)
        if is_kpm or not oid.startswith(_ORAN_OID):
            try:
                definition = FunctionDefinition.decode(bytes.fromhex(function.definition_hex))
            except ValueError as error:
                refusal = f"its function {function.ran_function_id} cannot be read as KPM: {error}"
                continue
            if is_kpm or "KPM" in definition.short_name.upper():
                return Offer(function.ran_function_id, definition)
    raise InputError(refusal)


def request_for(offer: Offer, settings: XappSettings, is_crowded: bool = False) -> Request:
    """A node `is_crowded` if its reports near the size limit. Raises InputError if nothing could show jamming."""
    is_nist = offer.is_nist
    best: dict[str, str] = {}
    for name, channel in channels_by_name(settings).items():
        # The bare RSRP is real in NIST's v1.4.0, and a placeholder on srsRAN.
        if name in offer.names and (name != "RSRP" or is_nist or name in settings.kpm_names):
            best.setdefault(channel, name)
    _require_a_sign_of_jamming(best)
    chosen = _choose(set(best), offer, settings, is_crowded)
    chosen |= {channel for channel, name in best.items() if name in settings.kpm_names}
    names = [best[channel] for channel in sorted(chosen, key=CHANNEL_INDEX.__getitem__)]
    if is_nist and "RSRQ" in offer.names and "RSRQ" not in names:
        names.append("RSRQ")
    names.sort(key=lambda name: _NIST_ORDER.index(name) if name in _NIST_ORDER else len(_NIST_ORDER))

    condition = slice_condition(settings.slice_sst, int(settings.slice_sd, 16) if settings.slice_sd else None)
    may_be_oai = not (offer.survives_deletion or offer.is_our_simulator)
    period_ms = min(settings.period_ms, LONGEST_OAI_PERIOD_MS) if may_be_oai else settings.period_ms
    action = Action(offer.style, tuple(names), period_ms, (condition,)).encode()
    if len(action) > MAX_ACTION_BYTES:
        raise InputError(f"the request would be over {MAX_ACTION_BYTES} bytes; map fewer long names in `kpm_names`")
    return request_from(offer, encode_trigger(period_ms), action, settings)


def request_from(offer: Offer, trigger: bytes, action: bytes, settings: XappSettings) -> Request:
    """The request that has these bytes, which may be an earlier run's."""
    asked, channel_of = Action.decode(action), channels_by_name(settings)
    channels = {channel_of[name] for name in asked.names if name in channel_of}
    return Request(
        function_id=offer.function_id,
        style=asked.style,
        names=asked.names,
        channels=tuple(sorted(channels, key=CHANNEL_INDEX.__getitem__)),
        period_ms=decode_trigger(trigger),
        trigger=trigger,
        action=action,
        prefers_ntp=offer.definition.prefers_ntp,
        resets_samples=offer.is_nist,
    )


def mac_request(function_id: int, period_ms: int) -> Request:
    trigger = wire.encode_trigger(period_ms)
    return Request(function_id, None, (), rates.CHANNELS, period_ms, trigger, wire.ACTION, service_model="mac")


def _choose(offered: set[str], offer: Offer, settings: XappSettings, is_crowded: bool) -> set[str]:
    # Our own simulator splits its reports, and a replay must keep every channel of its log.
    if settings.measurements == "all" or offer.is_our_simulator:
        return offered
    if (is_crowded or settings.measurements == "fewest") and offered >= _FEWEST_CHANNELS:
        return set(_FEWEST_CHANNELS)
    return offered - _UNUSED_CHANNELS - ({"rsrp_median"} if "rsrp_q3" in offered else set())


def _require_a_sign_of_jamming(channels: Mapping[str, str]) -> None:
    has_bits_per_prb = any({f"{link}_kbps", f"{link}_prbs"} <= channels.keys() for link in ("dl", "ul"))
    if not has_bits_per_prb and channels.keys() <= set(TRAFFIC_CHANNELS):
        raise InputError(
            "it offers no per-UE radio measurement that is known here, nor throughput together with PRB use; "
            "if it has them under other names, add those to `kpm_names`"
        )
