"""Files from stock gNBs and their collectors, through the whole reader. What is read must be usable."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.logs.options import Limits, ReadOptions
from jamwatch.logs.reader import read_log_and_use
from tests.fuzz import target_feeds

OPTIONS = ReadOptions(limits=Limits(max_bytes=2**20, max_rows=10_000), needs_labels=False)
FLEXRIC_TITLES = "tstamp,nb_id,cu_du_id,rnti,dl_aggr_tbs,dl_aggr_prb,pusch_snr,wb_cqi,phr"


def seeds() -> list[bytes]:
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(f"PRAGMA page_size = 512; CREATE TABLE MAC_UE({FLEXRIC_TITLES})")
        rows = [(1750000000_000000 + 10**6 * n, 3584, "1", 40001, 9000 * n, 90 * n, 27.5, n, 30) for n in range(9)]
        database.executemany("INSERT INTO MAC_UE VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        database.commit()
        flexric = database.serialize()
    influx = "#group,false,false\n,result,table,_time,_value,_field,pci,rnti\n"
    influx += ",,0,2025-06-15T15:06:40Z,15,cqi,7,4601\n,,1,2025-06-15T15:06:40Z,3e6,dl_brate,7,4601\n\n"
    texts = [
        influx + influx.replace(",rnti", "").replace(",4601", ""),
        "time,ue,metric,value,label\n1,a,cqi,9,x\n1,a,ul_snr,20,x\n2,a,cqi,8,1\n",
        "timestamp,rnti,cqi,dl_mcs,dl_brate,dl_nof_ok,dl_nof_nok,last_phr\n1,7,0,24/0,8.8kbps,0,0,0\n2,7,9,3,30M,5,1,4\n",
        "time;cc;pci;rsrp;pl;cfo;dl_snr;dl_turbo;dl_bler\n1000;0;7;-70;70;1;30,5;0,5;38\n#eof\n",
        FLEXRIC_TITLES + "".join("\n" + ",".join(map(str, row)) for row in rows[:3]),
    ]
    return [flexric, *(text.encode() for text in texts), *target_feeds.seeds()[::2]]


def check(data: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "log")).write_bytes(data)
        log, use = read_log_and_use(path, OPTIONS)
    assert log.values.shape == (len(log), CHANNEL_COUNT)
    assert len(log) == len(log.cell) == len(log.ue) == len(log.label) > 0
    assert np.isfinite(log.time_s).all()
    assert 0 <= log.cell.min() <= log.cell.max() < len(log.cell_names)
    assert 0 <= log.ue.min() <= log.ue.max() < len(log.ue_names)
    assert all(line.isprintable() for line in use.lines())
