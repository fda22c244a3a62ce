import os
import signal
from pathlib import Path

from tests.support.programs import eventually
from tests.support.rapp import ADMIN_TOKEN, T0, Api, log_csv, rapp_program, running_rapp

JAMS = [(40, 60), (120, 140), (200, 220)]
DEAF = {"parameters": {"z_threshold": 100, "noise_floor_scale": 100}, "approve": True, "accept_worse": True}
SMALL_GRID = {"z_threshold": [3, 100], "noise_floor_scale": [1, 100]}
ENDED = ("done", "failed", "cancelled")


async def upload_labelled_logs(api):
    for seed in (1, 2):
        await api.post("/logs", content=log_csv(260, JAMS, labelled=True, seed=seed))


def job_processes(parent_pid):
    children = " ".join(path.read_text() for path in Path(f"/proc/{parent_pid}/task").glob("*/children")).split()
    return [int(pid) for pid in children if b"jobs.worker" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


async def test_a_search_survives_kill_9_and_what_it_finds_waits_for_approval(tmp_path, database_url):
    with rapp_program(tmp_path, database_url=database_url) as rapp:
        api = Api(rapp.url, ADMIN_TOKEN)
        await eventually(lambda: api.get("/status"), rapp.output)
        await upload_labelled_logs(api)
        await api.post("/rollouts", DEAF)
        job = await api.post("/jobs/search", {"grid": SMALL_GRID, "author": "ana"})
        await api.reaches(f"/jobs/{job['id']}", "running")
        (worker,) = job_processes(rapp.process.pid)
        rapp.kill()
        await eventually(lambda: not is_running(worker))

    async with running_rapp(tmp_path / "rapp", database_url=database_url) as restarted:
        job = await restarted.api.reaches(f"/jobs/{job['id']}", *ENDED)
        assert (job["state"], job["progress"]) == ("done", 1), job["message"]
        overall = job["result"]["overall"]
        assert job["result"]["outcome"] == "improved" and overall["candidate"]["recall"] > overall["current"]["recall"]
        rollout = await restarted.api.get(f"/rollouts/{job['rollout_id']}")
        assert (rollout["state"], rollout["revisions"], rollout["author"]) == ("proposed", [], "ana")
        assert rollout["differences"]["z_threshold"] == {"before": 100, "after": 3}


async def test_a_search_runs_on_a_dask_cluster_and_says_so_when_that_is_gone(tmp_path, library):
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    cluster = library("distributed").LocalCluster(
        n_workers=1, processes=False, protocol="tcp", asynchronous=True, **options
    )
    async with cluster, running_rapp(tmp_path, dask_address=cluster.scheduler_address) as rapp:

        async def search():
            job = await rapp.api.post("/jobs/search", {"grid": SMALL_GRID})
            return await rapp.api.reaches(f"/jobs/{job['id']}", *ENDED)

        await upload_labelled_logs(rapp.api)
        await rapp.api.post("/rollouts", DEAF)
        job = await search()
        assert job["rollout_id"], job["message"]
        assert cluster.workers[0].state.executed_count

        await cluster.workers[0].close()
        job = await search()
        assert job["state"] == "failed" and "has no workers" in job["message"]


async def test_jobs_that_are_cancelled_killed_or_wrong_end_and_say_so(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        running, queued, killed, wrong = [
            (await rapp.api.post("/jobs/search", body))["id"] for body in ({}, {}, {}, {"log_ids": [9]})
        ]
        await rapp.api.post(f"/jobs/{queued}/cancel")
        await rapp.api.reaches(f"/jobs/{running}", "running")
        (worker,) = job_processes(os.getpid())
        assert (await rapp.api.post(f"/jobs/{running}/cancel"))["state"] == "cancelled"
        await rapp.api.reaches(f"/jobs/{killed}", "running")
        assert not is_running(worker)
        os.kill(*job_processes(os.getpid()), signal.SIGKILL)
        await rapp.api.reaches(f"/jobs/{wrong}", *ENDED)

        assert [(job["state"], job["message"]) for job in await rapp.api.get("/jobs")] == [
            ("failed", "there is no log 9"),
            ("failed", "the job's process was killed, perhaps for want of memory"),
            ("cancelled", ""),
            ("cancelled", ""),
        ]
        await rapp.api.post(f"/jobs/{wrong}/cancel", status=409)


async def test_a_stop_puts_the_job_back_in_the_queue(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/jobs/search", {})
        await rapp.api.reaches("/jobs/1", "running")
    assert rapp.parts.jobs.get(1).state == "queued"
    async with running_rapp(tmp_path) as rapp:
        job = await rapp.api.reaches("/jobs/1", *ENDED)
        assert (job["result"]["outcome"], job["rollout_id"]) == ("not_enough_labels", None)


async def test_labels_start_one_search_by_themselves_and_approval_can_be_waived(tmp_path):
    async with running_rapp(tmp_path, auto_search_labels=3, auto_search_quiet_s=0, auto_approve=True) as rapp:
        await rapp.api.post("/rollouts", DEAF)
        await upload_labelled_logs(rapp.api)
        rapp.parts.jobs.search_if_due()
        assert await rapp.api.get("/jobs") == []

        await rapp.api.post("/labels", {"start_s": T0, "end_s": T0 + 10, "label": "clean", "log_id": 1})
        await eventually(lambda: rapp.api.get("/jobs"))
        job = await rapp.api.reaches("/jobs/1", *ENDED)
        rollout = await rapp.api.get(f"/rollouts/{job['rollout_id']}")
        assert (rollout["state"], rollout["decided_by"]) == ("pushing", "automatic")
        rapp.parts.jobs.search_if_due()
        assert len(await rapp.api.get("/jobs")) == 1
