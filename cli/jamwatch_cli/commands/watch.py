"""`jamwatch watch`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

_FEEDS = "srsran+udp://HOST:PORT, srsran+ws://HOST:PORT or oai+file://PATH. By default, JAMWATCH_XAPP_FEEDS."


@app.command()
def watch(
    feeds: Annotated[list[str] | None, typer.Argument(metavar="FEED...", help=_FEEDS, show_default=False)] = None,
    host: Annotated[str | None, typer.Option(help="The address to serve the console on; 127.0.0.1 by default.")] = None,
    port: Annotated[int | None, typer.Option(help="The console's port; 8090 by default.")] = None,
    data_dir: Annotated[Path | None, typer.Option(help="The folder for the xApp's and the rApp's data.")] = None,
) -> None:
    """Watch gNBs by their own metrics, with no RIC: detection, pages, the console, labels and tuning.

    Other settings are the JAMWATCH_XAPP_* and JAMWATCH_RAPP_* variables.
    """
    import asyncio

    from jamwatch.service.lifecycle import run_until_signalled
    from jamwatch_cli.embedded.watch import watching

    asyncio.run(run_until_signalled(watching(feeds or None, host, port, data_dir), abort_start=True))
