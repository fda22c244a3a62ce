"""Records each folder of logs as one file, with whichever version is on the path.

Prints the bytes that a report takes: over all, in the best folder and in the worst.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from jamwatch.api.conversions import Batch, batch_to_message
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder


def record(logs: Path, root: Path) -> tuple[int, int]:
    database = Database(root)
    database.migrate()
    recorder = Recorder("xapp", database, DataFolder(root, 0))
    for path in sorted(logs.glob("*.csv")):
        log = read_log(path)
        names = [f"{path.stem}/{name}" for name in log.cell_names]
        columns = log.time_s, log.cell, log.ue, log.values, detect_log(log).decisions
        recorder.add(batch_to_message(Batch("run", 0, 0, names, [0] * len(names), *columns)))
    recorder.flush()
    return sum(path.stat().st_size for path in (root / "recordings").iterdir()), recorder.recorded_reports


with tempfile.TemporaryDirectory() as scratch:
    size_bytes, reports = np.transpose(
        [record(Path(logs), Path(tempfile.mkdtemp(dir=scratch))) for logs in sys.argv[1:]]
    )
print(f"{size_bytes.sum() / reports.sum():.2f} {min(size_bytes / reports):.1f} {max(size_bytes / reports):.1f}")
