"""What must hold for any jam at any site: more channels, new ids and other levels do not hide it."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulated import only
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNELS, Role
from jamwatch.sem.live import detect_log
from tests.live.situations import EVERYTHING, SITUATIONS, Site
from tests.support.timeline import START_S

SEEDS = st.integers(0, 10_000)
# Each of these shows a broadband jammer alone.
TELLING = st.sampled_from([("ul_snr",), ("cqi",), ("dl_mcs", "dl_kbps"), ("dl_kbps", "dl_prbs")])
ONSET_S, END_S = 150, 240


def jammed_site(seed, loss_db):
    random = np.random.default_rng(seed)
    site = Site(random, 300, random.choice([1, 1, 2, 3, 6, 12]))
    return site.add(ONSET_S, END_S, ul_snr=-loss_db, dl_sinr=-loss_db).adapt()


def concern(log):
    """2 if the middle of the jam is in an incident, 1 if it is suspect, and otherwise 0."""
    middle = detect_log(log).decisions[np.searchsorted(log.time_s, START_S + ONSET_S + 30)]
    return 2 if middle["incident_opened_s"] > 0 else int(middle["suspect"])


@given(SEEDS, st.floats(14, 25), TELLING, st.sets(st.sampled_from(EVERYTHING)), st.sampled_from(EVERYTHING))
def test_an_added_channel_hides_no_jam(seed, loss_db, telling, others, added):
    log = jammed_site(seed, loss_db).situation(EVERYTHING).log
    assert concern(only(log, [*telling, *others, added])) >= concern(only(log, [*telling, *others])) >= 1


@given(SEEDS, TELLING, st.sets(st.sampled_from(EVERYTHING)))
def test_channels_that_the_jam_spares_hide_no_jam(seed, telling, others):
    clean, jammed = (jammed_site(seed, loss_db).situation(EVERYTHING).log for loss_db in (0, 22))
    columns = [CHANNEL_INDEX[name] for name in telling]
    clean.values[:, columns] = jammed.values[:, columns]
    assert concern(only(clean, [*telling, *others])) >= concern(only(clean, telling)) >= 1


@given(SEEDS, st.sampled_from([0, 1, 3, 10]), st.floats(0, 6), st.booleans())
def test_a_reconnection_under_a_new_id_hides_no_jam(seed, after_s, away_s, has_rsrp):
    site, left_s = jammed_site(seed, 20), ONSET_S + after_s
    site.remove(left_s, left_s + away_s).renumber(left_s)
    log = site.situation([name for name in EVERYTHING if has_rsrp or not name.startswith("rsrp")]).log
    [incident] = detect_log(log).incidents
    assert incident.opened_s - START_S < ONSET_S + 20 and END_S <= incident.closed_s - START_S < END_S + 30


@given(SEEDS, st.sampled_from(sorted(SITUATIONS)), st.integers(-4, 4), st.integers(-4, 4))
def test_a_few_db_of_constant_offset_change_no_incident(seed, name, power_db, quality_db):
    log = SITUATIONS[name](seed).log
    offsets = [
        power_db if each.role == Role.POWER else quality_db * (each.unit == "dB" and each.role == Role.QUALITY)
        for each in CHANNELS
    ]
    # A reading at the end of the scale is the receiver's, and stays there.
    shifted = replace(log, values=np.where(log.values == 63.5, log.values, log.values + offsets))
    spans = [[(each.opened_s, each.closed_s) for each in detect_log(one).incidents] for one in (log, shifted)]
    assert spans[0] == spans[1]
