"""Rollouts and policies."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from jamwatch_cli.commands.rapp.remote import POLL_S, Cells, Note, Remote, remote

app = typer.Typer()

ShadowFirst = Annotated[bool, typer.Option("--shadow", help="First run it beside the deciding policy.")]
FirstCells = Annotated[list[str] | None, typer.Option("--first-cell", help="Try it in this cell first. Repeatable.")]
WaitSeconds = Annotated[float, typer.Option("--wait", help="Seconds to wait for the xApps to confirm; 0 not to.")]

_ROLLOUT = "id state stage cells author created_s differences"
_REVISION = "revision rollout_id action cells shadow author created_s confirmed_s differences"
CONFIRM_S = 90.0  # The Policy Management Service may take a minute to notice a new type.


@app.command()
def propose(
    context: typer.Context,
    policy_file: Annotated[Path, typer.Argument(help="A policy, such as `jamwatch tune` writes.")],
    cells: Cells = None,
    note: Note = None,
    approve: Annotated[bool, typer.Option("--approve", help="Approve it at once.")] = False,
    shadow: ShadowFirst = False,
    first_cells: FirstCells = None,
    wait_s: WaitSeconds = CONFIRM_S,
) -> None:
    """Propose a policy file's parameters, for its scope or for the cells given."""
    from jamwatch.policy import read_policy

    rapp, policy = remote(context), read_policy(policy_file)
    body = rapp.signed(
        parameters=policy.parameters.model_dump(),
        cells=cells or policy.scope.cells,
        note=note,
        approve=approve,
        shadow_first=shadow or policy.shadow,
        first_cells=first_cells,
    )
    follow(rapp, rapp.api.post("/rollouts", body), wait_s)


@app.command()
def approve(
    context: typer.Context,
    rollout_id: int,
    shadow: ShadowFirst = False,
    first_cells: FirstCells = None,
    wait_s: WaitSeconds = CONFIRM_S,
) -> None:
    """Push a proposal, and wait for the xApps to confirm it."""
    rapp = remote(context)
    body = rapp.signed(shadow_first=shadow, first_cells=first_cells)
    follow(rapp, rapp.api.post(f"/rollouts/{rollout_id}/approve", body), wait_s)


@app.command()
def promote(context: typer.Context, rollout_id: int, wait_s: WaitSeconds = CONFIRM_S) -> None:
    """Move a staged rollout on to its next stage."""
    rapp = remote(context)
    follow(rapp, rapp.api.post(f"/rollouts/{rollout_id}/promote", rapp.signed()), wait_s)


@app.command()
def reject(context: typer.Context, rollout_id: int) -> None:
    """Turn a proposal down."""
    rapp = remote(context)
    follow(rapp, rapp.api.post(f"/rollouts/{rollout_id}/reject", rapp.signed()), 0)


@app.command()
def rollback(
    context: typer.Context,
    rollout_id: Annotated[int | None, typer.Argument(help="By default, the one approved last.")] = None,
    wait_s: WaitSeconds = CONFIRM_S,
) -> None:
    """Give a rollout's cells what they had before it."""
    rapp = remote(context)
    path = "/rollback" if rollout_id is None else f"/rollouts/{rollout_id}/rollback"
    follow(rapp, rapp.api.post(path, rapp.signed()), wait_s)


@app.command()
def rollouts(context: typer.Context, rollout_id: Annotated[int | None, typer.Argument()] = None) -> None:
    """List the rollouts, or show what one is waiting for."""
    rapp = remote(context)
    if rollout_id is None:
        rapp.show(rapp.api.every("/rollouts"), _ROLLOUT)
    else:
        follow(rapp, rapp.api.get(f"/rollouts/{rollout_id}"), 0)


@app.command()
def policies(
    context: typer.Context, history: Annotated[bool, typer.Option("--history", help="Every revision.")] = False
) -> None:
    """List the policies in force."""
    rapp = remote(context)
    rapp.show(rapp.api.every("/policies/history") if history else rapp.api.get("/policies"), _REVISION)


def follow(rapp: Remote, rollout: dict[str, Any], wait_s: float) -> None:
    """Exits with 1 if the wait ends unconfirmed. The rApp goes on trying."""
    deadline = time.monotonic() + wait_s
    while (unconfirmed := rollout["state"] in ("pushing", "rolling_back")) and time.monotonic() < deadline:
        time.sleep(POLL_S)
        rollout = rapp.api.get(f"/rollouts/{rollout['id']}")
    rapp.show(rollout, _ROLLOUT)
    rapp.say(*(f"warning: {text}" for text in rollout["warnings"]))
    rapp.say(*(f"waiting: {text}" for text in rollout["waiting_for"]))
    if action := {"proposed": "approve", "staged": "promote"}.get(rollout["state"]):
        rapp.say(f"Go on with: jamwatch rapp {action} {rollout['id']}")
    if unconfirmed and wait_s:
        raise typer.Exit(1)
