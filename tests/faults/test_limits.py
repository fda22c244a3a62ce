"""Input past each limit, given to real processes that have far less memory and CPU time than taking it in needs."""

import gzip
import json
import os
import resource
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.oran.rmr.frames import encode_frame
from tests.support.programs import Program, environment, eventually, free_port
from tests.support.rapp import ADMIN_TOKEN, Api, log_csv, rapp_program
from tests.support.rmr import connected, indication, soon
from tests.support.xapp import client_at, running_ric

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap a running process")

MIB = 1 << 20
SPARE_BYTES, SPARE_CPU_S = 192 * MIB, 30
HEADER = b"time,cell,ue,rsrp_mean,rsrp_min,rsrp_max,rsrp_count,ul_snr,cqi\n"
HUGE_GRID = {name: list(range(1, 51)) for name in ("z_threshold", "noise_floor_scale")}


def cap(program, spare_bytes=SPARE_BYTES):
    """Allow this much beyond what it has used. Its data is capped, as its address space is mostly never touched."""
    pid = program.process.pid
    data_bytes = int(Path(f"/proc/{pid}/statm").read_text().split()[5]) * resource.getpagesize()
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
    resource.prlimit(pid, resource.RLIMIT_DATA, (data_bytes + spare_bytes,) * 2)
    resource.prlimit(pid, resource.RLIMIT_CPU, (ticks // os.sysconf("SC_CLK_TCK") + SPARE_CPU_S,) * 2)


def peak_bytes(program):
    """Arrow reserves its memory in advance, and so can grow under the cap."""
    return 1024 * int(Path(f"/proc/{program.process.pid}/status").read_text().split("VmHWM:")[1].split()[0])


def gzip_bomb():
    """4 GiB in 4 MiB."""
    return gzip.compress(HEADER) + gzip.compress(b"0" * MIB) * 4096


def gzip_of_rows(millions):
    """It shrinks no more than a real log does."""
    rows = (f"{second},a,1,-80,-81,-79,16,{second % 31},15\n" for second in range(100_000))
    return gzip.compress(HEADER) + gzip.compress("".join(rows).encode()) * 10 * millions


def parquet_of_rows(millions):
    table, sink = pa.table(dict.fromkeys(("time", "ul_snr", "cqi"), np.ones(1_000_000))), pa.BufferOutputStream()
    with pq.ParquetWriter(sink, table.schema) as writer:
        for _ in range(millions):
            writer.write_table(table)
    return sink.getvalue().to_pybytes()


async def test_the_xapp_refuses_a_frame_ues_and_nodes_and_still_finds_a_jammer(tmp_path):
    async with running_ric(tmp_path) as ric:
        crowded, jammed = await ric.add_cell(), await ric.add_cell()
        crowded.node.link = crowded.link.send_lossless
        ports = {"http_port": free_port(), "rmr_port": free_port()}
        given = ric.settings(**ports, max_nodes=2, lossless=True, admin_token=ADMIN_TOKEN)
        command, env = [sys.executable, "-m", "jamwatch_cli", "xapp"], environment("JAMWATCH_XAPP_", **given)
        with Program(command, tmp_path / "xapp.log", env) as xapp:
            async with client_at(f"http://127.0.0.1:{ports['http_port']}", ADMIN_TOKEN) as http:

                async def shows(path, accept):
                    async def check():
                        assert xapp.process.poll() is None, xapp.output()
                        answer = await http.get(f"/api/v1/{path}")
                        return answer.is_success and accept(answer.json())

                    await eventually(check, xapp.output)

                await shows("status", lambda status: status["subscribed_nodes"] == 2)
                cap(xapp)

                claimed = 2**31 - 1
                lengths = claimed.to_bytes(4, "little") + claimed.to_bytes(4, "big")
                async with connected(ports["rmr_port"]) as (reader, writer):
                    writer.write(lengths + encode_frame(indication(crowded.name, 1))[len(lengths) :])
                    assert await soon(reader.read()) == b""
                assert "over the limit" in xapp.output()

                # Following them all would take about 1 GiB.
                values = np.full((10_000, CHANNEL_COUNT), 20.0)
                for ues in np.arange(500_000).reshape(-1, len(values)):
                    await crowded.node.report(crowded.time_s, crowded.node.ue_keys(ues), values)
                await shows("status", lambda status: status["refused_reports"] == 490_000)

                for _ in range(50):
                    await ric.add_cell()
                await shows("status", lambda status: "50 nodes are not" in status["problems"].get("nodes", ""))

                for snr_db in [30] * 30 + [5] * 10:
                    await jammed.send(snr_db)
                await shows("incidents", lambda incidents: [each["cell"] for each in incidents] == [jammed.name])


async def test_the_rapp_refuses_uploads_and_a_grid_and_still_stores_a_log(tmp_path):
    async def endless():
        for _ in range(1024):
            yield b"0" * MIB

    with rapp_program(tmp_path, max_upload_mib=256) as rapp:
        api = Api(rapp.url, ADMIN_TOKEN)
        async with api.http:
            await api.until("/logs", lambda logs: logs == [])
            await api.post("/logs", content=log_csv(seed=1))
            cap(rapp)
            before_bytes = peak_bytes(rapp)

            for content, status, words in [
                (endless(), 413, "limit of 256 MiB"),
                (gzip_bomb(), 422, "limit of 200 times"),
                (gzip_of_rows(11), 422, "limit of 10,000,000 rows"),
                (parquet_of_rows(11), 422, "limit of 10,000,000 rows"),
            ]:
                assert words in (await api.post("/logs", content=content, status=status))["detail"]
            assert "the limit is" in (await api.post("/jobs/search", {"grid": HUGE_GRID}, status=422))["detail"]
            assert peak_bytes(rapp) - before_bytes < SPARE_BYTES

            await api.post("/logs", content=log_csv(seed=2))
            assert len(await api.get("/logs")) == 2 and not list((tmp_path / "rapp" / "scratch").iterdir())


@pytest.mark.parametrize(
    ("line", "content", "words"),
    [
        ("detect given --out out", gzip_bomb, "limit of 200 times"),
        ("evaluate given", lambda: gzip_of_rows(26), "limit of 25,000,000 rows"),
        ("detect given --out out", lambda: parquet_of_rows(101), "limit of 100,000,000 rows"),
        ("tune good.csv --grid given --out out", lambda: json.dumps(HUGE_GRID).encode(), "the limit is"),
    ],
    ids=["decompressed size", "rows held whole", "rows in pieces", "grid"],
)
def test_a_command_refuses(tmp_path, line, content, words):
    (tmp_path / "given").write_bytes(content())
    (tmp_path / "good.csv").write_bytes(log_csv())
    with Program([sys.executable, "-m", "jamwatch_cli", *line.split()], tmp_path / "output") as command:
        cap(command, 512 * MIB)  # This includes its libraries.
        assert command.process.wait() > 0
    assert words in " ".join(command.output().split()) and "Traceback" not in command.output()
