"""Records a small fleet hour by hour on a simulated clock, with the housekeeping of whichever version is on the path.

Its arguments are a folder with `reports.npz`, and the size limit in hours of all reports. It saves the numbers of the
reports that are left as `kept.npy`.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

from jamwatch.logs.channels import CHANNEL_NAMES
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.recording.housekeeping import Housekeeping
from rapp_optimizer.recording.segments import write_segment
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder

root, limit_hours = Path(sys.argv[1]), float(sys.argv[2])
reports = pa.table(dict(np.load(root / "reports.npz")))
hours = reports["time"].to_numpy() // 3600
time.time = time.monotonic = lambda: now_s
database, folder, housekeeping, random = Database(root), DataFolder(root, 0), None, np.random.default_rng(0)
now_s = float(reports["time"][0].as_py())
database.migrate()

for hour in np.unique(hours):
    now_s, table = float(hour + 1) * 3600, reports.filter(hours == hour)
    # Noise that cannot be packed makes a file's fixed cost as small a part of it as in a large fleet.
    for channel in CHANNEL_NAMES[:12]:
        table = table.append_column(channel, [random.random(len(table))])
    with database.writing() as session:
        session.add(segment := write_segment(folder, "xapp", table, now_s))
    housekeeping = housekeeping or Housekeeping(database, folder, 14 * 86_400, limit_hours * segment.size_bytes)
    now_s += 1
    housekeeping.run()

kept = Archive(database, folder, len(reports)).table(0, now_s, None, ["time", "policy_revision"])
np.save(root / "kept.npy", kept["policy_revision"].to_numpy())
