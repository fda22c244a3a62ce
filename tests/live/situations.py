"""Seeded, simulated instances of the situations in logs/situations, each as another site might see it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from jamwatch.logs.channels import CHANNEL_INDEX, CHANNEL_NAMES, TRAFFIC_CHANNELS
from jamwatch.logs.log import Log
from tests.support.timeline import Timeline

RADIO = ("rsrp_mean", "rsrp_count", "ul_snr")
SCHEDULER = ("ul_snr", "cqi", "dl_mcs", "ul_mcs", "dl_bler", "ul_bler", "dl_kbps", "ul_kbps")
EVERYTHING = (*RADIO, *SCHEDULER, *TRAFFIC_CHANNELS)
END = np.inf
PAGE_WITHIN_S = 20
LONGEST_PERIOD_S = 2


@dataclass(frozen=True)
class Situation:
    log: Log

    @property
    def jam_s(self):
        """The onset and end in Unix seconds, as far as the log can show them, or None.

        The onset is the first jammed report. The end is the next clean one, or the last report if there is none.
        """
        time_s = self.log.time_s
        jammed_s = time_s[self.log.label == 1]
        if not len(jammed_s):
            return None
        return float(jammed_s.min()), float(time_s[time_s > jammed_s.max()].min(initial=time_s.max()))


def fault(name, situation, detection):
    """How a detection falls short of the right result for the situation's folder, or None."""
    kind, incidents = name.split("/")[0], detection.incidents
    if len(incidents) not in {"page": (1,), "notice": (0, 1), "calm": (0,)}[kind]:
        opened_s = [round(each.opened_s - situation.log.time_s[0]) for each in incidents]
        return f"{len(incidents)} incidents, opened at {opened_s} s"
    if kind == "notice":
        jammed = detection.decisions[situation.log.label == 1]
        noticed = (jammed["suspect"] == 1) | ~np.isnan(jammed["incident_opened_s"])
        if noticed.mean() < 0.5:
            return f"suspect or paged for only {noticed.mean():.0%} of the jam"
    if kind == "page":
        (onset_s, end_s), (incident,) = situation.jam_s, incidents
        if not 0 <= incident.opened_s - onset_s <= PAGE_WITHIN_S:
            return f"opened {incident.opened_s - onset_s:g} s after the onset"
        # The jam ended at some time in the period before the first clean report.
        if incident.closed_s is not None and incident.closed_s < end_s - LONGEST_PERIOD_S:
            return f"closed as {incident.outcome} {end_s - incident.closed_s:g} s before the jam ended"
    return None


class Site(Timeline):
    """A cell with levels, noise, rounding and a report period of its own.

    Change `ul_snr`, `dl_sinr` and the PRBs first. `adapt` then derives CQI, MCS and throughput from them.
    """

    def __init__(self, random, seconds, ues, periods_s=(0.5, 1, 1, 1, 2)):
        self.random, self.ues = random, ues
        levels = {
            "rsrp_mean": (random.uniform(-95, -70), random.uniform(0.2, 0.8)),
            "rsrp_count": (random.choice([8, 12, 16, 16, 50]), 0),
            "ul_snr": (random.uniform(22, 30), random.uniform(0.4, 1.1)),
            "dl_sinr": (random.uniform(22, 26), random.uniform(0.2, 0.6)),
            "dl_bler": (random.uniform(0.005, 0.06), 0.005),
            "ul_bler": (random.uniform(0.005, 0.06), 0.005),
            "dl_prbs": (max(random.choice([51, 100, 106, 273]) // ues, 2), 0),
            "ul_prbs": (random.integers(2, 7), 0),
        }
        super().__init__(seconds, ues, levels, random.choice(periods_s), random.integers(2**32))

        # Each UE has its own place, and a slow fading that moves its signal power and its quality together.
        place = random.uniform(-1, 1, ues)[self.ue]
        turns = self.time_s / random.uniform(30, 300, ues)[self.ue] + random.random(ues)[self.ue]
        fading_db = random.uniform(0, 0.8) * np.sin(2 * np.pi * turns)
        self.add(0, END, rsrp_mean=8 * place + fading_db, ul_snr=3 * place + fading_db, dl_sinr=2 * place + fading_db)

    def __getitem__(self, channel):
        return self.values[:, CHANNEL_INDEX[channel]]

    def adapt(self):
        self.put(0, END, cqi=(1 + self["dl_sinr"] / 2).clip(1, 15))
        for link, quality in (("dl", "dl_sinr"), ("ul", "ul_snr")):
            mcs = np.rint(self[quality] - 1).clip(0, 27)
            kbps_per_prb = (28 + 26 * mcs) * self.random.normal(1, self.random.uniform(0.005, 0.03), len(mcs))
            kbps = kbps_per_prb * self[f"{link}_prbs"] * (1 if link == "dl" else 0.3)
            self.put(0, END, **{f"{link}_mcs": mcs, f"{link}_kbps": kbps})
        return self

    def situation(self, channels, jam=(0, 0)):
        """Report `channels` as a gNB rounds them, and label the rows from the start to the end of `jam`."""
        steps = {"rsrp_mean": self.random.choice([0.01, 1]), "ul_snr": self.random.choice([0.1, 0.5, 0.5, 1])}
        for name in CHANNEL_NAMES:
            step = steps.get(name, 0.001 if name.endswith(("bler", "kbps")) else 1)
            self[name][:] = (np.rint(self[name] / step) * step).round(3) if name in channels else np.nan
        self.put(0, END, dl_bler=self["dl_bler"].clip(0, 1), ul_bler=self["ul_bler"].clip(0, 1))
        return Situation(replace(self.log(), label=self.rows(*jam).astype(np.int8)))


SITUATIONS: dict[str, Callable[[int], Situation]] = {}


def _situation(name):
    def register(build):
        # The name is part of the seed, so that one seed does not give every situation the same site.
        SITUATIONS[name] = lambda seed: build(np.random.default_rng([seed, zlib.crc32(name.encode())]))
        return build

    return register


def _ues(random, least=1, most=40):
    """Small cells are the likeliest."""
    return int(np.exp(random.uniform(np.log(least), np.log(most + 1))))


def _span(random, shortest_s, longest_s, earliest_s=90):
    start = random.uniform(earliest_s, earliest_s + 300)
    return start, start + random.uniform(shortest_s, longest_s)


def _dropped(random):
    """A site whose UEs are released 3 or 4 s into a jam, and return under new ids after it."""
    start, end = _span(random, 30, 120)
    site = Site(random, end + 90, random.choice([1, 1, 2, 2, 5]), periods_s=(0.5, 1, 1))
    return site.remove(start + random.uniform(3, 4), end).renumber(end), (start, end)


@_situation("page/jam-drops-ues")
def _jam_drops_ues(random):
    """The links collapse, and the gNB releases its UEs."""
    site, jam = _dropped(random)
    site.add(*jam, ul_snr=-random.uniform(30, 42)).put(*jam, rsrp_mean=np.nan, rsrp_count=0)
    return site.situation(RADIO, jam)


@_situation("page/jam-drops-ues-on-stock-kpm")
def _jam_drops_ues_on_stock_kpm(random):
    """The same, seen as grants that carry next to nothing."""
    site, jam = _dropped(random)
    site.adapt().scale(*jam, dl_kbps=random.uniform(0.005, 0.04), ul_kbps=random.uniform(0, 0.03))
    return site.situation(TRAFFIC_CHANNELS, jam)


@_situation("page/reconnects-under-jam")
def _reconnects_under_jam(random):
    """With no RSRP, phones keep coming back under new ids, 15 to 20 dB worse."""
    start, end = _span(random, 90, 400)
    site, loss_db = Site(random, end + 120, random.choice([1, 1, 1, 2, 3])), random.uniform(15, 20)
    site.add(start, end, ul_snr=-loss_db, dl_sinr=-loss_db).adapt()
    for ue in range(site.ues):
        drop, stay_s = start, random.uniform(10, 30)
        while drop < end - 10:
            back = drop + random.uniform(2, 6)
            site.remove(drop, back, [ue]).renumber(back, [ue])
            ue, drop = ue + 100, back + stay_s * random.uniform(0.7, 1.3)
    return site.situation(SCHEDULER, (start, end))


@_situation("page/jam-starts-in-an-outage")
def _jam_starts_in_an_outage(random):
    """Reports stop. They resume under new ids, with RSRP as before and SNR about 24 dB down."""
    start, end = _span(random, 60, 240, earliest_s=180)
    site = Site(random, end + random.choice([0, 90]), _ues(random))
    site.add(start, end, ul_snr=-random.uniform(20, 28)).renumber(start)
    outage_s = random.choice([30, 120, 600, 3600, 6 * 3600])
    site.time_s[site.rows(start, END)] += outage_s
    return site.situation(RADIO, (start + outage_s, end + outage_s))


@_situation("page/saturated-snr-readings")
def _saturated_snr_readings(random):
    """Some clean reports read 63.5 dB, around a jam of 15 to 20 dB."""
    jam = _span(random, 30, 120)
    site = Site(random, jam[1] + 120, _ues(random, most=10)).add(*jam, ul_snr=-random.uniform(15, 20))
    site["ul_snr"][~site.rows(*jam) & (random.random(len(site.ue)) < random.uniform(0.05, 0.3))] = 63.5
    return site.situation(RADIO, jam)


@_situation("page/part-of-the-cell")
def _part_of_the_cell(random):
    """A quarter of the UEs lose about 24 dB in the same second."""
    jam = _span(random, 60, 600)
    site = Site(random, jam[1] + 60, _ues(random, least=8))
    for ue in random.choice(site.ues, round(site.ues / 4), replace=False):
        site.add(*jam, [ue], ul_snr=-random.uniform(20, 28))
    return site.situation(RADIO, jam)


@_situation("page/errors-alone")
def _errors_alone(random):
    """A keyed jammer gives one link 70 to 90% BLER, and nothing else moves."""
    jam, bler = _span(random, 30, 180), str(random.choice(["dl_bler", "dl_bler", "ul_bler"]))
    site = Site(random, jam[1] + 100, _ues(random, most=20))
    site.put(*jam, **{bler: lambda since_s: random.uniform(0.7, 0.9, len(since_s))})
    return site.situation(("ul_snr", bler), jam)


@_situation("notice/borderline-loss")
def _borderline_loss(random):
    """Every UE loses 7 to 12 dB of uplink SNR for a long time."""
    jam = _span(random, 600, 1800)
    site = Site(random, jam[1] + 100, _ues(random, most=20)).add(*jam, ul_snr=-random.uniform(7, 12))
    return site.adapt().situation(("rsrp_mean", "ul_snr", "cqi", "dl_mcs", "dl_bler"), jam)


@_situation("notice/jammed-from-the-start")
def _jammed_from_the_start(random):
    """A CQI of 1 or 2 at about -70 dBm, from the first report."""
    jam = (0, random.uniform(90, 400))
    site = Site(random, jam[1] + random.choice([0, 60]), _ues(random))
    site.put(0, END, rsrp_mean=random.uniform(-75, -62) + (site["rsrp_mean"] - site["rsrp_mean"].mean()) / 2)
    site.put(*jam, dl_sinr=lambda since_s: random.uniform(0, 2, len(since_s)))
    site.add(*jam, dl_bler=lambda since_s: random.normal(0.1, 0.03, len(since_s)))
    return site.adapt().situation(EVERYTHING, jam)


@_situation("calm/idle-ues-released")
def _idle_ues_released(random):
    """Traffic stops, and the inactivity timer releases every UE at once. They return later, idle or busy."""
    idle, release = _span(random, 10, 180)
    back = release + random.uniform(30, 600)
    site = Site(random, back + 80, _ues(random)).put(idle, random.choice([back, END]), dl_prbs=0, ul_prbs=0)
    return site.adapt().remove(release, back).renumber(back).situation(TRAFFIC_CHANNELS)


@_situation("calm/ue-returns-on-stock-kpm")
def _ue_returns_on_stock_kpm(random):
    """One UE of several comes back needing more PRBs for the same stream. The others are idle or busy."""
    leave, back = _span(random, 15, 120, earliest_s=30)
    site = Site(random, back + 120, random.choice([3, 3, 3, 5, 10]))
    site.put(0, END, [0], dl_prbs=random.integers(8, 20))
    site.put(0, END, np.arange(1, site.ues)[random.random(site.ues - 1) < 0.7], dl_prbs=0, ul_prbs=0)
    site.adapt().scale(back, END, [0], dl_prbs=random.uniform(1.25, 2))
    site.remove(leave, back, [0]).remove(back + random.choice([6, 30, END]), END, [0])
    return site.renumber(random.choice([back, END]), [0]).situation(TRAFFIC_CHANNELS)


@_situation("calm/walk-on-stock-kpm")
def _walk_on_stock_kpm(random):
    """A phone is carried away in a minute or so, and back. Any others stay where they are."""
    start, depth_db = random.uniform(90, 300), random.uniform(12, 23)
    corners_s = np.cumsum([0, random.uniform(45, 120), random.uniform(20, 240), random.uniform(45, 120)])
    site = Site(random, start + corners_s[-1] + 90, random.choice([1, 1, 1, 2, 4]))

    def path_db(since_s):
        return np.interp(since_s, corners_s, [0, -depth_db, -depth_db, 0])

    return site.add(start, END, [0], ul_snr=path_db, dl_sinr=path_db).adapt().situation(TRAFFIC_CHANNELS)


@_situation("calm/upload-spreads-power")
def _upload_spreads_power(random):
    """Phones at full power upload now and then: the SNR falls by as much as the PRBs rise."""
    seconds = random.uniform(400, 900)
    site = Site(random, seconds, random.choice([1, 1, 1, 2, 4]))
    for ue in range(site.ues):
        start, widening = random.uniform(60, 150), random.integers(10, 41)
        while start < seconds:
            end = start + random.uniform(8, 60)
            site.scale(start, end, [ue], ul_prbs=widening).add(start, end, [ue], ul_snr=-10 * np.log10(widening))
            start = end + random.uniform(30, 150)
    return site.adapt().situation(EVERYTHING)


@_situation("calm/better-for-a-while")
def _better_for_a_while(random):
    """Every UE's SNR is better for some minutes, and then as before."""
    better = _span(random, 120, 360, earliest_s=300)
    site = Site(random, better[1] + 300, _ues(random))
    return site.add(*better, ul_snr=random.uniform(6, 15)).situation(RADIO)


@_situation("calm/neighbour-gets-busy")
def _neighbour_gets_busy(random):
    """Every UE loses one CQI and three MCS steps, for good."""
    start, seconds = _span(random, 300, 900)
    site = Site(random, seconds, _ues(random)).adapt()
    site.add(start, END, cqi=-1, dl_mcs=-3).scale(start, END, dl_kbps=random.uniform(0.85, 0.9))
    return site.situation(("rsrp_mean", *SCHEDULER))
