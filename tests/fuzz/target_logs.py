"""Logs and label intervals in each format. What is read must be usable, and read back the same once written."""

import gzip
import io
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.logs.options import Limits, ReadOptions
from jamwatch.logs.reader import read_log
from jamwatch.logs.schedule.reader import read_schedule
from jamwatch.logs.writer import write_log

OURS = 'time,cell,ue,ul_snr,dl_bler,source,label\n1750000000,"a,b",7,32.5,0.01,r,0\n1750000001.5,=c,8,nan,5%,,yes\n'
OPTIONS = ReadOptions(limits=Limits(max_bytes=2**20, max_rows=10_000))


def seeds() -> list[bytes]:
    ue = {"pci": 1, "rnti": 17921, "cqi": 9, "pusch_snr_db": 24.5, "dl_mcs": 20, "dl_nof_ok": 7, "dl_nof_nok": 1}
    texts = [
        OURS,
        "Run 4\r\n\r\nDate;Time;CQI;dl_kbps\r\n15.06.2025;15:06:40,5;9,5;58.000\r\n;;;\r\n15.06.2025;15:06:41;8\r\n",
        "time\trssi\n6/15/2025 3:06:40 PM\t-60 dBm\n15 Jun 2025 15:06:41 GMT\t-61\n2025-06-15T15:06:42+02:00\tn/a\n",
        "Time (UNIX ms),UE ID,DRB.UEThpDl (kbps),RSRP.Count,RSRQ (dB),\n1750000000250,3,9.50,0,6.10,\n",
        "start,end,cell,ue,label\n2025-06-15 15:06:40,2025-06-15 15:07:00,a,,1\n",
        "Times in CEST\nDate;Start (UTC+2);Duration (min);Time zone;Status\n15.6.2025;15.11;1,5;Europe/Berlin;ON\n",
        "Start date,Start time,End date,End time\n15/06/2025,1511,15 Jun 2025,3:12 PM +02:00\n",
        json.dumps([{"timestamp": 1750000000.5, "ue_list": [{"ue_container": ue}]}]),
        json.dumps({"timestamp": "2025-06-15T15:06:40.500", "cells": [{"cell_metrics": {"pci": 1}, "ue_list": [ue]}]}),
    ]
    table = pd.read_csv(io.StringIO(OURS))
    tables = (table, table.assign(time=pd.to_datetime(table.time, unit="s"), label=True))
    parquet = [each.to_parquet(compression=None, store_schema=False) for each in tables]
    return [*(text.encode() for text in texts), gzip.compress(OURS.encode(), mtime=0), *parquet]


def check(data: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, copy = Path(folder, "log"), Path(folder, "copy.csv")
        path.write_bytes(data)
        with suppress(InputError):
            assert all(each.start_s < each.end_s for each in read_schedule(path, OPTIONS).intervals)
        log = read_log(path, OPTIONS)
        assert log.values.shape == (len(log), CHANNEL_COUNT)
        assert np.isfinite(log.time_s).all()
        assert 0 <= log.cell.min() <= log.cell.max() < len(log.cell_names)
        assert 0 <= log.ue.min() <= log.ue.max() < len(log.ue_names)
        assert set(log.label) <= {-1, 0, 1}
        write_log(log, copy)
        try:
            again = read_log(copy)
        except InputError as error:
            # Times that a title's unit made plain can be ambiguous without it.
            assert log.time_s.max() < 1e9, error
            return
        np.testing.assert_equal((again.time_s, again.values, again.label), (log.time_s, log.values, log.label))
