"""An export is made in pieces, and is the log that it would be if it were made whole."""

import asyncio
import io

import pyarrow.parquet as pq
import pytest

from jamwatch.logs.reader import read_log
from jamwatch.logs.writer import write_log
from jamwatch.service import http
from rapp_optimizer.api import lanes, logs
from rapp_optimizer.data import uploads
from rapp_optimizer.recording import time_sorter
from tests.support.logs import assert_same_log
from tests.support.rapp import T0, record, running_rapp

# The second channel and the name that needs quotes come only in a late piece.
UPLOAD = "time,cell,ue,ul_snr,rsrp_mean,source,label\n" + "\n".join(
    f"{T0 + second},a,1,{second % 30},,lab,1" if second < 250 else f'{T0 + second},"=b,c",2,20,-80,field,'
    for second in range(300)
)


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
async def test_pieces_add_up_to_the_whole(tmp_path, monkeypatch, file_format):
    monkeypatch.setattr(uploads, "_ROWS_PER_PIECE", 100)
    monkeypatch.setattr(time_sorter, "ROWS_PER_PIECE", 100)
    made, whole = tmp_path / f"made.{file_format}", tmp_path / f"whole.{file_format}"
    async with running_rapp(tmp_path / "rapp") as rapp:
        record(rapp, 0, 300, "ab")
        await rapp.api.post("/logs", content=UPLOAD.encode())
        for source in ({}, {"log_id": 1}):
            await rapp.api.post("/labels", {"start_s": T0 + 90, "end_s": T0 + 210, "label": "clean", **source})
            for cells in (None, ["a"]):
                query = source | ({"cell": cells} if cells else {})
                made.write_bytes(await rapp.api.get("/reports", start_s=T0 + 5, format=file_format, **query))
                write_log(rapp.parts.library.load(source.get("log_id"), T0 + 5, cells=cells), whole)
                assert_same_log(read_log(made), read_log(whole))
        nothing = await rapp.api.get("/reports", end_s=1, format=file_format)
    if file_format == "csv":
        assert nothing.startswith(b"time,cell,ue,") and nothing.count(b"\n") == 1
        assert made.read_bytes() == whole.read_bytes()
    else:
        assert pq.read_table(io.BytesIO(nothing)).num_rows == 0


async def test_exports_that_nobody_reads_give_up_their_places(tmp_path, monkeypatch):

    def endless(*_):
        while True:
            yield bytes(1 << 20)

    async with running_rapp(tmp_path) as rapp:
        record(rapp, 0, 10)
        monkeypatch.setattr(http, "STALLED_READER_S", 0.2)
        with monkeypatch.context() as patch:
            patch.setattr(logs, "exported", endless)
            request = rapp.api.http.build_request("GET", "/reports")
            unread = [await rapp.api.http.send(request, stream=True) for _ in range(lanes.EXPORTS.at_once)]
        assert len((await rapp.api.get("/reports")).splitlines()) == 11
        await asyncio.gather(*(each.aclose() for each in unread))
