"""`jamwatch sim`: generate logs, and play them as E2 nodes."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
group = typer.Typer(help="The E2 simulator: generate logs, and play them as E2 nodes.", no_args_is_help=True)
app.add_typer(group, name="sim")


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"


class Channels(StrEnum):
    all = "all"
    nine = "nine"
    traffic = "traffic"


@group.command()
def generate(
    out: Annotated[Path, typer.Option(help="Folder for the logs.", file_okay=False)],
    scenarios: Annotated[
        list[str] | None, typer.Argument(help="See `jamwatch sim scenarios`. The default is log1 to log8.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same logs.")] = 0,
    channels: Annotated[Channels, typer.Option(help="The paper's nine, or a stock gNB's traffic.")] = Channels.all,
    file_format: Annotated[Format, typer.Option("--format")] = Format.csv,
) -> None:
    """Write seeded, labelled, simulated logs."""
    from e2_sim.scenarios import catalogue, generator
    from jamwatch.logs.channels import CHANNEL_NAMES, PAPER_CHANNELS, TRAFFIC_CHANNELS
    from jamwatch.logs.writer import write_log

    kept = {Channels.all: CHANNEL_NAMES, Channels.nine: PAPER_CHANNELS, Channels.traffic: TRAFFIC_CHANNELS}[channels]
    chosen = {name: catalogue.named(name) for name in scenarios or catalogue.PAPER}
    out.mkdir(parents=True, exist_ok=True)
    for name, scenario in chosen.items():
        log = generator.generate(scenario, seed, kept)
        path = out / f"{name}.{file_format}"
        write_log(log, path)
        print(f"{path}: {len(log):,} simulated rows; {scenario.summary}")


@group.command("scenarios")
def list_scenarios() -> None:
    """List the scenarios."""
    from e2_sim.scenarios.catalogue import SCENARIOS

    for name, scenario in SCENARIOS.items():
        print(f"{name:16} {scenario.duration_s / 60:5.0f} min  {scenario.summary}")
