"""`jamwatch demo`."""

import sys
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    stay: Annotated[
        bool | None, typer.Option("--stay/--exit", help="Keep running afterwards. By default, only on a terminal.")
    ] = None,
) -> None:
    """Show a burst being detected, a policy tuned and rolled out, and a jammer located, with no other server."""
    import asyncio

    from jamwatch.service.logging import configure_logging
    from jamwatch_cli.embedded.demo import run_demo
    from jamwatch_cli.embedded.wiring import forget_deployment

    configure_logging("error")
    forget_deployment()
    asyncio.run(run_demo(sys.stdin.isatty() and sys.stdout.isatty() if stay is None else stay))
