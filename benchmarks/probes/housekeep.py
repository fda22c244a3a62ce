"""Prints the seconds that housekeeping takes after a new label, with whichever version is on the path.

With `--catch-up`, it prints the seconds that the work after an upgrade takes instead.
"""

import sys
import time

from rapp_optimizer.data.labels import LabelDraft
from rapp_optimizer.parts import Parts
from rapp_optimizer.peers import Peers
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder

settings, began_s = RappSettings(), time.perf_counter()
database, folder = Database.of(settings), DataFolder.of(settings)
database.migrate()
parts = Parts(settings, database, folder, Peers(settings))


def stored():
    return set(folder.root.glob("*/*"))


if "--catch-up" in sys.argv:
    before = None
    while before != (before := stored()):
        parts.housekeeping.run()
else:
    start_s = time.time() - 90_000
    parts.labels.add([LabelDraft(start_s=start_s, end_s=start_s + 10, label="clean", cell="cell-0007")])
    began_s = time.perf_counter()
    parts.housekeeping.run()
print(time.perf_counter() - began_s)
