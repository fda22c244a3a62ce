"""`jamwatch rapp`: the service, and a command for each action of its API."""

import os
from pathlib import Path
from typing import Annotated

import typer

from jamwatch_cli.commands.rapp import cells, events, labels, logs, models, on_call, review_queue, rollouts, searches
from jamwatch_cli.remote import Remote

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="rapp")
for commands in (cells, events, on_call, logs, labels, review_queue, searches, models, rollouts):
    group.add_typer(commands.app)

_SERVING, _ASKING = "Serving", "Commands on a running rApp"


@group.callback(invoke_without_command=True)
def rapp(
    context: typer.Context,
    host: Annotated[str | None, typer.Option(help="The address to listen on.", rich_help_panel=_SERVING)] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on.", rich_help_panel=_SERVING)] = None,
    data_dir: Annotated[Path | None, typer.Option(help="Data and tokens.", rich_help_panel=_SERVING)] = None,
    url: Annotated[
        str | None,
        typer.Option(envvar="JAMWATCH_RAPP_URL", help="By default, this machine's.", rich_help_panel=_ASKING),
    ] = None,
    token_file: Annotated[
        Path | None,
        typer.Option(help="By default JAMWATCH_RAPP_TOKEN, or else the local admin token.", rich_help_panel=_ASKING),
    ] = None,
    author: Annotated[str | None, typer.Option(help="By default, your user name.", rich_help_panel=_ASKING)] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the API's answer.", rich_help_panel=_ASKING)] = False,
) -> None:
    """Run the rApp, which records, takes labels, tunes and rolls out; or give a command to one that is running.

    Other settings come from JAMWATCH_RAPP_* variables.
    """
    options = {"host": host, "port": port, "data_dir": data_dir}
    if context.invoked_subcommand:
        context.obj = Remote(url, token_file, author, as_json, options)
        return

    # Arrow's own allocator keeps what each thread has freed, which adds about 100 MiB to an export.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

    import asyncio

    from jamwatch.service.lifecycle import run_until_signalled
    from jamwatch.service.logging import configure_logging
    from jamwatch.service.settings import load_settings
    from rapp_optimizer.service import Rapp
    from rapp_optimizer.settings import RappSettings

    settings = load_settings(RappSettings, **options)
    configure_logging(settings.log_level)
    asyncio.run(run_until_signalled(Rapp(settings)))
