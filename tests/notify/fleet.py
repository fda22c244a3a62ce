"""A detector and a notifier on the reports' clock, with no I/O, and what each kind of receiver would be sent."""

from types import SimpleNamespace

import numpy as np

from jamwatch.api.on_call import DatedCellDetails
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_NAMES
from jamwatch.sem.live import LiveDetector
from tests.support.saving import CLEAN_DB, START_S, Settings
from xapp_sem.notify.notices import message_of
from xapp_sem.notify.notifier import Notifier
from xapp_sem.state.records import Details, IncidentRecord
from xapp_sem.state.saved import SavedState


class Fleet:
    """`to_people` holds the messages for a receiver of pages, and `per_cell` those for a receiver of incidents."""

    def __init__(self, cells, owns=lambda _: True, **settings):
        self.cells, self.second = list(cells), 0
        self.to_people, self.per_cell = [], []
        self.detector = LiveDetector(max_cells=len(self.cells), max_ues=4 * len(self.cells))
        for cell in self.cells:
            self.detector.cell_index(cell)
        self._settings = Settings(save_state=False, alarm_url=None, **settings)
        self.state = SavedState(self._settings, self.detector, owns=owns)
        self.restart()

    def restart(self):
        """Only the saved records are left, as after a kill."""
        for name, record in list(self.state.incidents.items()):
            self.state.incidents.put(name, IncidentRecord.decode(record.encode()))
        self.notifier = Notifier(self._settings, self.state)
        self.notifier.destinations.outboxes = [self._outbox(self.to_people, False), self._outbox(self.per_cell, True)]
        self.notifier.review(self.second)

    def describe(self, cell, **details):
        self.state.details.put(cell, Details(cell=cell, details=DatedCellDetails(cell=cell, changed_s=0, **details)))

    def play(self, seconds, loss_db=lambda cell, second: 0, channel=lambda cell: "ul_snr"):
        """Two UEs of each cell report once a second."""
        cells = np.repeat(np.arange(len(self.cells), dtype=np.int32), 2)
        columns = np.repeat([CHANNEL_NAMES.index(channel(cell)) for cell in self.cells], 2)
        for _ in range(seconds):
            values = np.full((len(cells), CHANNEL_COUNT), np.nan)
            losses_db = np.repeat([loss_db(cell, self.second) for cell in self.cells], 2)
            values[np.arange(len(cells)), columns] = CLEAN_DB - losses_db
            self.decide(np.full(len(cells), START_S + self.second), cells, np.arange(len(cells)) % 2, values)

    def hear(self, log):
        """A simulated log whose cells are these."""
        order = np.argsort(log.time_s, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(np.floor(log.time_s[order]))) + 1):
            self.decide(log.time_s[rows], log.cell[rows], log.ue[rows], log.values[rows])

    def decide(self, *reports):
        """One second's reports."""
        self.notifier.pages.flags.add(*reports, self.detector.step(*reports))
        for incident in self.detector.take_incidents():
            self.notifier.incident(incident)
        self.second += 1
        self.notifier.review(self.second)

    def said(self):
        """What people were sent: the event's last word, and the number of cells."""
        return [(message.event.removeprefix("incident."), len(message.cells)) for message in self.to_people]

    def _outbox(self, messages, per_cell):
        return SimpleNamespace(
            destination=str(per_cell),
            receiver=SimpleNamespace(per_cell=per_cell, takes=lambda _: True),
            add=lambda notice: messages.append(message_of(notice, self.state.details, "jamwatch", "http://127.0.0.1")),
            reload=lambda: None,
        )
