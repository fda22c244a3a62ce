"""What the gNB measures of a UE's uplink power: how much arrives, and how much the UE has left."""

import numpy as np

from e2_sim.scenarios.jammer import Interference
from e2_sim.scenarios.link import Link
from e2_sim.scenarios.randomness import Floats, held, normal

# The gNB's noise floor, on the scale of `ul_rsrp`. Each stack has its own reference; this one is near srsRAN's.
NOISE_FLOOR_DB = -46.0
UL_RSRP_NOISE_DB = 0.5
# The range of a power headroom report, from 3GPP TS 38.133.
PHR_RANGE_DB = (-32, 38)


def power_channels(rng: np.random.Generator, jam: Interference, link: Link) -> dict[str, Floats]:
    """Under uplink noise a UE spends its headroom, so more power arrives. At full power, as much arrives as before."""
    on_now, up_now = jam.on[:, -1:], link.up[:, -1]
    over_floor_db = np.where(on_now, link.jam_ul_snr_db + jam.gnb_rise_db, link.clean_ul_snr_db)
    ul_rsrp_db = NOISE_FLOOR_DB + over_floor_db + UL_RSRP_NOISE_DB * normal(rng, up_now.shape)
    phr_db = np.rint(link.clean_headroom_db - on_now * jam.gnb_rise_db).clip(*PHR_RANGE_DB)
    return {"ul_rsrp": held(ul_rsrp_db.round(1), up_now), "phr": held(phr_db, up_now)}
