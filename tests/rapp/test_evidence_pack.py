import base64
import hashlib
import re
from dataclasses import replace

import numpy as np

from jamwatch.logs.reader import read_log
from rapp_optimizer.events import extract
from tests.support.rapp import running_rapp
from tests.support.town import Town

MARKUP = '"></title><script>'


async def pack_and_csv(rapp, event, folder):
    pack = (await rapp.api.get(f"/events/{event['id']}/pack", zone="Europe/Madrid")).decode()
    content = base64.b64decode(re.search(r'href="data:text/csv;base64,(.*?)"', pack)[1])
    assert hashlib.sha256(content).hexdigest() in pack
    (path := folder / "reports.csv").write_bytes(content)
    return pack, path


async def test_the_pack_stands_alone_and_its_reports_read_back(tmp_path):
    town = Town()
    async with running_rapp(tmp_path / "rapp") as rapp:
        await town.place(rapp, **{cell: MARKUP + cell for cell in town.log.cell_names})
        (event,) = await town.play(rapp)
        await rapp.api.put(f"/events/{event['id']}/verdict", {"verdict": "confirmed", "note": MARKUP, "author": MARKUP})
        pack, path = await pack_and_csv(rapp, event, tmp_path)
    assert "<script" not in pack and not re.search(r'(src|href)="(?!data:)|url\(|@import', pack)
    assert "&lt;/title&gt;&lt;script&gt;" in pack
    assert 'class="region' in pack and "tested only in simulation" in pack and "left out" not in pack
    log = read_log(path)
    assert len(log.cell_names) == event["cell_count"]
    cell = event["strongest_cells"][0]
    given, read = (each.take(each.cell == each.cell_names.index(cell)) for each in (town.log, log))
    given = given.take((given.time_s >= read.time_s.min()) & (given.time_s <= read.time_s.max()))
    assert np.ptp(read.time_s) > 150 and np.allclose(np.nansum(read.values, axis=0), np.nansum(given.values, axis=0))


async def test_past_its_limit_it_keeps_the_strongest_cells_and_says_so_and_a_name_is_no_formula(tmp_path, monkeypatch):
    monkeypatch.setattr(extract, "MOST_REPORTS", 1500)
    town = Town()
    town.log = replace(town.log, cell_names=[f"={name}" for name in town.log.cell_names])
    town.detection = replace(
        town.detection, incidents=[replace(each, cell=f"={each.cell}") for each in town.detection.incidents]
    )
    async with running_rapp(tmp_path / "rapp") as rapp:
        (event,) = await town.play(rapp)
        pack, path = await pack_and_csv(rapp, event, tmp_path)
    log = read_log(path)
    assert len(log) <= 1500 and event["strongest_cells"][0] in log.cell_names
    assert "The weakest cells are left out" in pack and not re.search(r'(^|,)"?=', path.read_text(), re.MULTILINE)
