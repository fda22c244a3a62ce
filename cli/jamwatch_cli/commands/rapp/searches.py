"""Searches, and the jobs that run them."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from jamwatch_cli.remote import POLL_S, Cells, Remote, remote

app = typer.Typer()

Wait = Annotated[bool, typer.Option("--wait/--no-wait", help="Follow it to its end. Ctrl-C leaves it running.")]
LogIds = Annotated[list[int] | None, typer.Option("--log", metavar="ID", help="This upload. Repeatable.")]
Recordings = Annotated[bool, typer.Option(help="Use the labelled parts of the recordings too.")]

_JOB = "id kind state progress author created_s rollout_id message"
_SCORED = ("default", "current", "candidate", "unseen")


@app.command()
def search(
    context: typer.Context,
    cells: Cells = None,
    log_ids: LogIds = None,
    recordings: Recordings = True,
    grid: Annotated[Path | None, typer.Option(metavar="FILE", help="JSON: the values to try, by parameter.")] = None,
    recall_floor: Annotated[float | None, typer.Option(help="Least recall on every log with jamming.")] = None,
    false_incidents_per_hour: Annotated[float | None, typer.Option(help="Most per clean cell-hour.")] = None,
    wait: Wait = True,
) -> None:
    """Search the labelled data for better parameters. What it finds waits for approval."""
    from rapp_optimizer.tuning.request import read_grid

    rapp = remote(context)
    body = rapp.signed(
        cells=cells,
        log_ids=log_ids,
        recordings=recordings,
        grid=read_grid(grid).root if grid else None,
        recall_floor=recall_floor,
        false_incidents_per_hour=false_incidents_per_hour,
    )
    follow(rapp, rapp.api.post("/jobs/search", body), wait)


@app.command()
def jobs(context: typer.Context, job_id: Annotated[int | None, typer.Argument()] = None, wait: Wait = False) -> None:
    """List the jobs, or show one with its result."""
    rapp = remote(context)
    if job_id is None:
        rapp.show(rapp.api.every("/jobs"), _JOB)
    else:
        follow(rapp, rapp.api.get(f"/jobs/{job_id}"), wait)


@app.command()
def cancel(context: typer.Context, job_id: int) -> None:
    """Stop a job."""
    rapp = remote(context)
    rapp.show(rapp.api.post(f"/jobs/{job_id}/cancel"), _JOB)


def follow(rapp: Remote, job: dict[str, Any], wait: bool) -> None:
    """Print a job, if wanted once it has ended. Exits with 1 if it failed or was cancelled."""
    from rich.console import Console
    from rich.progress import Progress

    from rapp_optimizer.tuning.scorecard import Stretch

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(f"job {job['id']}", total=1)
        while wait and job["state"] in ("queued", "running"):
            time.sleep(POLL_S)
            job = rapp.api.get(f"/jobs/{job['id']}")
            bar.update(task, completed=job["progress"])
    rapp.show(job, _JOB.removesuffix(" message"))
    if job["kind"] == "search" and job["result"] and job["result"]["logs"]:
        rapp.say("")
        rapp.table([_scores(log) for log in job["result"]["logs"]], " ".join(["log", *_SCORED]))
    rapp.say("", job["message"])
    if card := job["result"] and job["result"].get("scorecard"):
        rapp.say(*(f"No longer in an incident: the burst {Stretch(**burst)}" for burst in card["lost_bursts"]))
    if job["kind"] == "compare" and job["result"]:
        rapp.say(f"See its scores with: jamwatch rapp comparisons {job['id']} --html report.html")
    if job["rollout_id"]:
        rapp.say(f"See its rollout with: jamwatch rapp rollouts {job['rollout_id']}")
    if job["state"] in ("failed", "cancelled"):
        raise typer.Exit(1)


def _scores(log: dict[str, Any]) -> dict[str, str]:
    def text(score: dict[str, Any]) -> str:
        return ("" if score["f1"] is None else f"F1 {score['f1']:.3f}, ") + f"{score['false_incidents']} false"

    return {"log": log["name"], **{name: text(log[name]) for name in _SCORED}}
