"""Small made-up cells, for writing a detector test as what happens when."""

import numpy as np

from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.logs.log import Log
from jamwatch.sem.live import detect_log
from jamwatch.sem.parameters import Parameters

START_S = 1_750_000_000
# Each channel's healthy level and noise.
RADIO = {"rsrp_mean": (-85, 0.3), "rsrp_count": (16, 0), "ul_snr": (30, 0.7)}
DOWNLINK = {"cqi": (14, 0.1), "dl_mcs": (25, 0.3), "dl_bler": (0.005, 0.001)}
TRAFFIC = {"dl_kbps": (50_000, 300), "dl_prbs": (49, 0.2), "ul_kbps": (1500, 30), "ul_prbs": (3, 0.05)}


class Timeline:
    """One cell of healthy UEs. Each method changes the rows from `start` to `end` seconds, of `ues` or of all."""

    def __init__(self, seconds, ues=1, channels=RADIO, period_s=1.0, seed=0):
        self.time_s = np.repeat(np.arange(round(seconds / period_s)) * period_s, ues)
        self.ue = np.resize(np.arange(ues), len(self.time_s))
        self.values = np.full((len(self.ue), CHANNEL_COUNT), np.nan)
        random = np.random.default_rng(seed)
        for name, (level, noise) in channels.items():
            self.values[:, CHANNEL_INDEX[name]] = random.normal(level, noise, len(self.ue))

    def rows(self, start, end, ues=None):
        return (self.time_s >= start) & (self.time_s < end) & (ues is None or np.isin(self.ue, ues))

    def _change(self, operation, start, end, ues, channels):
        rows = self.rows(start, end, ues)
        for name, amount in channels.items():
            operand = amount(self.time_s[rows] - start) if callable(amount) else amount
            self.values[rows, CHANNEL_INDEX[name]] = operation(self.values[rows, CHANNEL_INDEX[name]], operand)
        return self

    def add(self, start, end, ues=None, **channels):
        return self._change(np.add, start, end, ues, channels)

    def scale(self, start, end, ues=None, **channels):
        return self._change(np.multiply, start, end, ues, channels)

    def put(self, start, end, ues=None, **channels):
        return self._change(lambda _, new: new, start, end, ues, channels)

    def jam(self, start, end, ues=None):
        return self.add(start, end, ues, ul_snr=-24)

    def remove(self, start, end, ues=None):
        kept = ~self.rows(start, end, ues)
        self.time_s, self.ue, self.values = self.time_s[kept], self.ue[kept], self.values[kept]
        return self

    def renumber(self, start, ues=None):
        self.ue[self.rows(start, np.inf, ues)] += 100
        return self

    def log(self):
        count, names = len(self.ue), [str(ue) for ue in range(self.ue.max() + 1)]
        cell, label = np.zeros(count, np.int32), np.zeros(count, np.int8)
        return Log(START_S + self.time_s, cell, self.ue, self.values, label, ["n78"], names)

    def detect(self, **parameters):
        self.detection = detect_log(self.log(), Parameters(**parameters))
        self.jammed = self.detection.decisions["jammed"] == 1
        return self.detection.incidents

    def spans(self, **parameters):
        """When each incident opened and closed, in whole seconds."""
        return [
            (round(each.opened_s - START_S), each.closed_s and round(each.closed_s - START_S))
            for each in self.detect(**parameters)
        ]

    def suspicions(self):
        """When each suspect spell began and ended, in whole seconds, and why."""
        self.detect()
        return [
            (round(each.since_s - START_S), each.ended_s and round(each.ended_s - START_S), each.reason)
            for each in self.detection.suspicions
        ]

    def feed(self, detector, start=0, end=np.inf):
        rows = self.rows(start, end)
        cell = np.full(rows.sum(), detector.cell_index("n78"), np.int32)
        return detector.step(START_S + self.time_s[rows], cell, self.ue[rows], self.values[rows])
