"""Rollouts and policies."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from jamwatch.errors import InputError
from jamwatch_cli.remote import POLL_S, Cells, Note, Remote, remote

app = typer.Typer()

ShadowFirst = Annotated[bool, typer.Option("--shadow", help="First run it beside the deciding policy.")]
FirstCells = Annotated[list[str] | None, typer.Option("--first-cell", help="Try it in this cell first. Repeatable.")]
WaitSeconds = Annotated[float, typer.Option("--wait", help="Seconds to wait for the xApps to confirm; 0 not to.")]
Approve = Annotated[bool, typer.Option("--approve", help="Approve it at once.")]
AcceptWorse = Annotated[bool, typer.Option("--accept-worse", help="Let it decide though it scores clearly worse.")]

_ROLLOUT = "id state stage revision cells author created_s differences"
_IN_FORCE = "revision source_rollout_id cells shadow author created_s confirmed_s"
_REVISION = "revision rollout_id action cells shadow author created_s confirmed_s differences"
CONFIRM_S = 90.0  # The Policy Management Service may take a minute to notice a new type.


@app.command()
def propose(
    context: typer.Context,
    policy_file: Annotated[Path, typer.Argument(help="A policy, such as `jamwatch tune` writes.")],
    cells: Cells = None,
    note: Note = None,
    approve: Approve = False,
    shadow: ShadowFirst = False,
    first_cells: FirstCells = None,
    accept_worse: AcceptWorse = False,
    wait_s: WaitSeconds = CONFIRM_S,
) -> None:
    """Propose a policy file's parameters, for its scope or for the cells given, and score them on the labels."""
    from jamwatch.policy import read_policy

    rapp, policy = remote(context), read_policy(policy_file)
    body = rapp.signed(
        parameters=policy.parameters.model_dump(),
        cells=cells or policy.scope.cells,
        note=note,
        approve=approve,
        shadow_first=shadow or policy.shadow,
        first_cells=first_cells,
        accept_worse=accept_worse,
    )
    follow(rapp, _scored_step(rapp, "/rollouts", body), wait_s)


@app.command()
def propose_again(
    context: typer.Context,
    rollout_id: int,
    approve: Approve = False,
    shadow: ShadowFirst = False,
    first_cells: FirstCells = None,
    accept_worse: AcceptWorse = False,
    wait_s: WaitSeconds = CONFIRM_S,
) -> None:
    """Make a new proposal of a rollout that was rolled back, rejected or superseded."""
    rapp = remote(context)
    body = rapp.signed(approve=approve, shadow_first=shadow, first_cells=first_cells, accept_worse=accept_worse)
    follow(rapp, _scored_step(rapp, f"/rollouts/{rollout_id}/propose-again", body), wait_s)


@app.command()
def score(context: typer.Context, rollout_id: int) -> None:
    """Score a proposal again, on the labels at hand."""
    rapp = remote(context)
    follow(rapp, rapp.api.post(f"/rollouts/{rollout_id}/score"), 0)


@app.command()
def approve(
    context: typer.Context,
    rollout_id: int,
    shadow: ShadowFirst = False,
    first_cells: FirstCells = None,
    accept_worse: AcceptWorse = False,
    wait_s: WaitSeconds = CONFIRM_S,
) -> None:
    """Push a proposal, and wait for the xApps to confirm it."""
    rapp = remote(context)
    body = rapp.signed(shadow_first=shadow, first_cells=first_cells, accept_worse=accept_worse)
    follow(rapp, _scored_step(rapp, f"/rollouts/{rollout_id}/approve", body), wait_s)


@app.command()
def promote(
    context: typer.Context, rollout_id: int, accept_worse: AcceptWorse = False, wait_s: WaitSeconds = CONFIRM_S
) -> None:
    """Move a staged rollout on to its next stage."""
    rapp = remote(context)
    follow(rapp, _scored_step(rapp, f"/rollouts/{rollout_id}/promote", rapp.signed(accept_worse=accept_worse)), wait_s)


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
    """List the rollouts, or show one with its score and what it is waiting for."""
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
    if history:
        rapp.show(rapp.api.every("/policies/history"), _REVISION)
    else:
        in_force = rapp.api.get("/policies")
        rapp.show(in_force, f"{_IN_FORCE} settings", [each | {"settings": _settings(each)} for each in in_force])


def follow(rapp: Remote, rollout: dict[str, Any], wait_s: float) -> None:
    """Exits with 1 if the wait ends unconfirmed. The rApp goes on trying."""
    deadline = time.monotonic() + wait_s
    while (unconfirmed := rollout["state"] in ("pushing", "rolling_back")) and time.monotonic() < deadline:
        time.sleep(POLL_S)
        rollout = rapp.api.get(f"/rollouts/{rollout['id']}")
    rapp.show(rollout, _ROLLOUT)
    if rollout["state"] in ("rolled_back", "superseded"):
        rapp.say(*(f"Its cells now run {_running(rollout, each)}." for each in rollout["deciding"]))
    elif rollout["score"] and rollout["state"] not in ("rejected", "rolling_back"):
        rapp.say(rollout["score"]["message"])
    if rollout["score_outdated"]:
        rapp.say(f"It is not scored on the present labels and policies: jamwatch rapp score {rollout['id']}")
    rapp.say(*(f"warning: {text}" for text in rollout["warnings"]))
    rapp.say(*(f"waiting: {text}" for text in rollout["waiting_for"]))
    if action := {"proposed": "approve", "staged": "promote"}.get(rollout["state"]):
        rapp.say(f"Go on with: jamwatch rapp {action} {rollout['id']}")
    elif rollout["state"] == "rolled_back":
        rapp.say(f"Bring it back with: jamwatch rapp propose-again {rollout['id']}")
    if unconfirmed and wait_s:
        raise typer.Exit(1)


def _scored_step(rapp: Remote, path: str, body: dict[str, Any]) -> Any:
    """Reword the API's refusal, which names a JSON field, so that it names the command's option."""
    try:
        return rapp.api.post(path, body)
    except InputError as error:
        raise InputError(str(error).replace("`accept_worse`", "--accept-worse")) from None


def _running(rollout: dict[str, Any], deciding: dict[str, Any]) -> str:
    if deciding["revision"] is None:
        return "SEM alone" if "sha256" in rollout["content"] else "the cold start"
    source = f"rollout {deciding['rollout_id']}" if deciding["rollout_id"] else "not from this rApp"
    values = ", ".join(f"{name} {change['after']}" for name, change in deciding["differences"].items())
    return f"revision {deciding['revision']} ({source}): {values or 'the cold-start values'}"


def _settings(revision: dict[str, Any]) -> str:
    """What a policy sets apart from the cold start."""
    from jamwatch.sem.parameters import Parameters

    if "parameters" not in (policy := revision["policy"]):
        return f"model {policy['sha256']}"
    cold = dict(Parameters())
    values = (f"{name} {value}" for name, value in policy["parameters"].items() if value != cold.get(name))
    return ", ".join(values) or "the cold-start values"
