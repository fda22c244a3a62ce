"""What the gNB's scheduler sees: offered traffic, grants, SNR, link adaptation, errors, throughput and PRB use."""

from dataclasses import dataclass

import numpy as np

from e2_sim.scenarios.idle import BLER_KEPT_PER_S, MCS_DECAY_PER_S, idle_bler, idle_mcs
from e2_sim.scenarios.jammer import Interference
from e2_sim.scenarios.link import LEAST_GRANT_PRBS, Link
from e2_sim.scenarios.randomness import Floats, held, logistic, normal, spells, uniform, wander
from e2_sim.scenarios.scenario import Radio, Scenario

CARRIER_PRBS = 106
# PRBs per second on a 40 MHz carrier with seven downlink and two uplink slots in ten.
DL_PRBS_PER_S, UL_PRBS_PER_S = CARRIER_PRBS * 1400, CARRIER_PRBS * 400
# Signalling uses these PRBs each second even with no traffic.
DL_IDLE_PRBS, UL_IDLE_PRBS = 10, 113
TOP_MCS = 27
# Payload per PRB at the lowest and highest MCS.
BITS_PER_PRB = (30.0, 950.0)
# The SNR at which MCS 0 and the top MCS are chosen.
MCS_SNR_DB = (-2.0, 26.0)
# The shares of HARQ feedback at which the downlink MCS is 0, and is unharmed.
MCS_FEEDBACK = (0.7, 0.9)
WIDE_GRANT_SHARE = 0.02
# A saturated SNR reading is drawn from this span, and cut off at the most that OAI can report.
SATURATED_SNR_DB, TOP_SNR_DB = (45.0, 70.0), 63.5


@dataclass(frozen=True)
class Demand:
    """Per report and UE. `grant_prbs` is the size of the latest uplink grant."""

    dl_kbps: Floats
    ul_kbps: Floats
    fill: Floats
    grant_prbs: Floats


def demand(rng: np.random.Generator, scenario: Scenario) -> Demand:
    shape = (scenario.duration_s, scenario.ues_per_cell)
    kinds = np.array([(kind.dl_kbps, kind.ul_kbps, kind.fill) for kind in scenario.traffic], np.float32)
    if scenario.traffic_hold_s is None:
        chosen = np.broadcast_to(np.arange(shape[1]) % len(kinds), shape)
    else:
        chosen = (spells(rng, shape, scenario.traffic_hold_s) * len(kinds)).astype(np.intp)
    dl_kbps, ul_kbps, fill = (kinds[:, column][chosen] for column in range(3))
    jitter = 1 + 0.01 * normal(rng, shape)

    # The latest grant is a wide one now and then with any traffic, and mostly during an upload.
    wide = uniform(rng, shape) < np.minimum(WIDE_GRANT_SHARE * (ul_kbps > 0) + ul_kbps / 1500, 0.8)
    grant_prbs = np.where(wide, np.rint(20 + (CARRIER_PRBS - 20) * uniform(rng, shape)), LEAST_GRANT_PRBS)
    return Demand(dl_kbps * jitter, ul_kbps * jitter, fill, grant_prbs)


def scheduler_channels(
    rng: np.random.Generator, jam: Interference, link: Link, radio: Radio, wanted: Demand
) -> dict[str, Floats]:
    """While a link is down it carries nothing, has no PRBs, and keeps the last of its other values."""
    shape = wanted.fill.shape
    on_now, up_now = jam.on[:, -1:], link.up[:, -1]
    on_share = jam.on.mean(axis=1, dtype=np.float32)[:, None]
    up_share = link.up.mean(axis=1, dtype=np.float32)
    ul_snr_db = np.where(on_now, link.jam_ul_snr_db, link.clean_ul_snr_db) + wander(rng, shape, 0.85, 1)
    dl_sinr_db = np.where(on_now, link.jam_dl_sinr_db, link.clean_dl_sinr_db) + wander(rng, shape, 0.7, 1)
    channels = {"cqi": held(np.rint(2.5 + dl_sinr_db / 1.8).clip(0, 15), up_now)}

    # The gNB counts a downlink block whose feedback it missed as an error. It needs no feedback on the uplink.
    feedback = {"dl": 1 - on_share * (1 - link.jam_feedback), "ul": np.ones_like(on_share)}
    directions = (
        ("dl", dl_sinr_db, link.jam_dl_sinr_db, link.clean_dl_sinr_db, wanted.dl_kbps, DL_PRBS_PER_S, DL_IDLE_PRBS),
        ("ul", ul_snr_db, link.jam_ul_snr_db, link.clean_ul_snr_db, wanted.ul_kbps, UL_PRBS_PER_S, UL_IDLE_PRBS),
    )
    for name, latest_db, jam_db, clean_db, offered_kbps, cell_prbs, idle_prbs in directions:
        busy, mcs_share = offered_kbps > 0, _mcs_share(feedback[name])
        # The outer loop hunts around the right MCS, and keeps the error rate near a tenth while it can.
        hunting = np.abs(wander(rng, shape, 2.5, 2))
        mcs = np.rint(np.maximum(mcs_share * _mcs(latest_db) - hunting, 0))
        channels[f"{name}_mcs"] = held(idle_mcs(mcs, busy, MCS_DECAY_PER_S[name]), up_now)
        floor = 0.06 * np.exp(wander(rng, shape, 0.6, 2)).clip(0, 8)
        jam_bler, clean_bler = (floor + (1 - floor) * logistic(-(db + 1) / 5) for db in (jam_db, clean_db))
        bler = on_share * jam_bler + (1 - on_share) * clean_bler
        counted_bler = 1 - up_share * feedback[name] * (1 - bler)
        channels[f"{name}_bler"] = held(idle_bler(counted_bler, busy, BLER_KEPT_PER_S[name]), up_share > 0)

        jam_bits, clean_bits = (_bits_per_prb(mcs_share * _mcs(db)) for db in (jam_db, clean_db))
        bits_per_prb = (on_share * jam_bits + (1 - on_share) * clean_bits) * (1 - bler) * wanted.fill + 1e-3
        needed_prbs = 1000 * offered_kbps * up_share / bits_per_prb
        prbs = needed_prbs * np.minimum(cell_prbs / (needed_prbs.sum(axis=1, keepdims=True) + 1), 1)
        channels[f"{name}_kbps"] = prbs * bits_per_prb / 1000
        channels[f"{name}_prbs"] = np.rint(prbs + up_share * idle_prbs * (1 + 0.02 * normal(rng, shape)))

    if radio.saturated_share:
        saturated = uniform(rng, shape) < radio.saturated_share
        ul_snr_db[saturated] = np.minimum(rng.uniform(*SATURATED_SNR_DB, saturated.sum()), TOP_SNR_DB)
    return channels | {"ul_snr": held(np.rint(2 * ul_snr_db) / 2, up_now)}


def _mcs(snr_db: Floats) -> Floats:
    lowest_db, highest_db = MCS_SNR_DB
    mcs: Floats = TOP_MCS * ((snr_db - lowest_db) / (highest_db - lowest_db)).clip(0, 1)
    return mcs


def _mcs_share(feedback: Floats) -> Floats:
    """No MCS is low enough to bring lost feedback back, so the outer loop goes all the way down."""
    least, enough = MCS_FEEDBACK
    share: Floats = ((feedback - least) / (enough - least)).clip(0, 1)
    return share


def _bits_per_prb(mcs: Floats) -> Floats:
    least, most = BITS_PER_PRB
    return least + (most - least) * mcs / TOP_MCS
