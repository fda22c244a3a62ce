"""`jamwatch xapp`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def xapp(
    profile: Annotated[str | None, typer.Option(help="The kind of RIC: osc (the default), srsran or none.")] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on; 127.0.0.1 by default.")] = None,
    data_dir: Annotated[Path | None, typer.Option(help="The folder for tokens, and for state without Redis.")] = None,
) -> None:
    """Run the xApp until it is stopped. Other settings are JAMWATCH_XAPP_* variables."""
    import asyncio

    from jamwatch.service.lifecycle import run_until_signalled
    from jamwatch.service.logging import configure_logging
    from xapp_sem.controls import settings_with_controls
    from xapp_sem.service import as_own_process

    settings = settings_with_controls(profile=profile, host=host, data_dir=data_dir)
    configure_logging(settings.log_level)
    asyncio.run(run_until_signalled(as_own_process(settings)))
