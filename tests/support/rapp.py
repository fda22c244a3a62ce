"""An rApp on a free port, a client for it, and small inputs."""

import asyncio
import ssl
import sys
from contextlib import asynccontextmanager

import httpx
import numpy as np
from typer.testing import CliRunner

from jamwatch.api.conversions import Batch, batch_to_message
from jamwatch.api.views import IncidentView
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.sem.results import DECISION
from jamwatch_cli.main import app
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.service import Rapp
from rapp_optimizer.settings import RappSettings
from tests.support.programs import DEADLINE_S, Program, environment, eventually, free_port

T0 = 1_750_000_000.0
ADMIN_TOKEN = "an-admin-token-for-tests"


class Api:
    """Each call checks the status, by default any 2xx, and returns the JSON."""

    def __init__(self, url, token, **options):
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.AsyncClient(
            base_url=f"{url}/api/v1", headers=headers, timeout=DEADLINE_S, trust_env=False, **options
        )

    async def call(self, method, path, body=None, *, status=None, content=None, **query):
        answer = await self.http.request(method, path, json=body, content=content, params=query)
        assert answer.status_code == status if status else answer.is_success, f"{answer.status_code} {answer.text}"
        return answer.json() if answer.headers.get("content-type") == "application/json" else answer.content

    async def get(self, path, **options):
        return await self.call("GET", path, **options)

    async def post(self, path, body=None, **options):
        return await self.call("POST", path, body, **options)

    async def put(self, path, body, **options):
        return await self.call("PUT", path, body, **options)

    async def until(self, path, accept):
        """The first answer that `accept` takes."""
        seen = [None]

        async def check():
            seen[0] = await self.get(path)
            return accept(seen[0])

        await eventually(check, lambda: f"{path} last gave {seen[0]}")
        return seen[0]

    async def reaches(self, path, *states):
        return await self.until(path, lambda answer: answer["state"] in states)


@asynccontextmanager
async def running_rapp(data_dir, **settings):
    """With no xApp and a mediator that is not there, unless the settings say otherwise. The client is `.api`."""
    quick = {"port": 0, "poll_s": 0.1, "xapp_urls": [], "xapp_grpc": [], "auto_search_labels": 0}
    nowhere = {"mediator_url": f"http://127.0.0.1:{free_port()}", "xapp_token": ADMIN_TOKEN}
    async with Rapp(RappSettings(data_dir=data_dir, **quick | nowhere | settings)) as rapp:
        rapp.api = Api(rapp.url, rapp.tokens.admin, verify=ssl.create_default_context(cafile=rapp.settings.ca_file))
        try:
            yield rapp
        finally:
            await rapp.api.http.aclose()


def rapp_program(folder, **settings):
    """`jamwatch rapp` as a real process. Its address is `.url`."""
    port = free_port()
    quick = {"port": port, "data_dir": folder / "rapp", "poll_s": 0.1, "admin_token": ADMIN_TOKEN}
    alone = {"xapp_urls": [], "xapp_grpc": [], "mediator_url": f"http://127.0.0.1:{free_port()}"}
    given = quick | alone | {"auto_search_labels": 0} | settings
    env = environment("JAMWATCH_RAPP_", **{name: value for name, value in given.items() if value is not None})
    program = Program([sys.executable, "-m", "jamwatch_cli", "rapp"], folder / "rapp.log", env)
    program.url = f"http://127.0.0.1:{port}"
    return program


def commands_for(rapp):
    """Runs `jamwatch rapp ...` against it, checks the exit code, and returns what was printed."""

    async def run(line, *more, exit_code=0):
        words = ["rapp", "--url", rapp.url, "--data-dir", rapp.settings.data_dir, *line.split(), *more]
        result = await asyncio.to_thread(CliRunner().invoke, app, [str(word) for word in words], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run


def uplink_snr(seconds, jams, seed=0):
    """A steady link that loses 15 dB during each (start, end) of `jams`."""
    jammed = np.array([any(start <= second < end for start, end in jams) for second in range(seconds)])
    return np.round(25 + np.random.default_rng(seed).normal(0, 0.3, seconds) - 15 * jammed, 1), jammed


def log_csv(seconds=60, jams=(), *, labelled=False, cell="a", seed=0, start_s=T0):
    snr, jammed = uplink_snr(seconds, jams, seed)
    rows = (f"{start_s + t},{cell},1,-80,{snr[t]},{int(jammed[t]) if labelled else ''}" for t in range(seconds))
    return "\n".join(["time,cell,ue,rsrp_mean,ul_snr,label", *rows]).encode()


def report_batch(start_s, seconds, cells=("a",), *, first_row=0, run_id="run", dropped_indications=0, snr_db=None):
    """One report a second from one UE in each cell. Its uplink SNR is by default its second, modulo 50."""
    second, cell = np.divmod(np.arange(seconds * len(cells)), len(cells))
    values = np.full((len(cell), CHANNEL_COUNT), np.nan)
    values[:, CHANNEL_INDEX["ul_snr"]] = (start_s + second) % 50 if snr_db is None else snr_db[second]
    columns = T0 + start_s + second, cell.astype(np.int32), np.full(len(cell), 7), values, np.zeros(len(cell), DECISION)
    return batch_to_message(Batch(run_id, first_row, dropped_indications, list(cells), [0] * len(cells), *columns))


def record(rapp, start_s, seconds, cells=("a",), **options):
    """Puts a `report_batch` in the recordings of an rApp that has no xApp."""
    recorder = Recorder("xapp", rapp.parts.database, rapp.parts.folder)
    recorder.add(report_batch(start_s, seconds, cells, **options))
    recorder.flush()


def incident(name, cell, onset_s, closed_s):
    times = {"onset_s": T0 + onset_s, "opened_s": T0 + onset_s + 5, "closed_s": closed_s and T0 + closed_s}
    story = {"affected_ues": 1, "total_ues": 1, "direction": "uplink", "reason": "flags", "channels": ()}
    return IncidentView(id=name, cell=cell, outcome=closed_s and "cleared", **times, **story)


def seconds_labelled(rapp, code, cell="a"):
    """Of the recordings, as a search would read them."""
    log = rapp.parts.library.load(None, cells=[cell])
    return (log.time_s[log.label == code] - T0).tolist()


def batch_of_log(log, decisions, first_row=0):
    """A log's reports and their decisions, as the xApp would stream them."""
    cells, cell = np.unique(log.cell, return_inverse=True)
    names = [log.cell_names[index] for index in cells]
    columns = log.time_s, cell.astype(np.int32), log.ue, log.values, decisions
    return Batch("run", first_row, 0, names, [0] * len(names), *columns)
