"""`jamwatch sim`: generate logs, and play them as E2 nodes or as a gNB's own feed."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="sim")


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"


class Channels(StrEnum):
    all = "all"
    nine = "nine"
    gnb = "gnb"
    traffic = "traffic"


LogFile = Annotated[Path | None, typer.Argument(help="The log to play. Without one, a scenario is played.")]
Scenario = Annotated[str | None, typer.Option(help="See `jamwatch sim scenarios`; `demo` by default.")]
Seed = Annotated[int | None, typer.Option(help="The scenario's seed.")]
Cell = Annotated[str | None, typer.Option(help="Play only the cell of this name.")]
Speed = Annotated[float | None, typer.Option(help="A multiple of real time, 1 by default; 0 is flat out.")]
Loop = Annotated[bool | None, typer.Option("--loop/--once", help="Start again at the end.")]


@group.callback(invoke_without_command=True)
def run_by_default(context: typer.Context) -> None:
    """The E2 simulator: generate logs, and play them as E2 nodes or feeds. Alone, it does what `run` does."""
    if context.invoked_subcommand is None:
        run()


@group.command()
def run(
    log: LogFile = None,
    scenario: Scenario = None,
    seed: Seed = None,
    cell: Cell = None,
    stack: Annotated[str | None, typer.Option(help="lossless (the default), nist, oai or srsran.")] = None,
    rlc_metrics: Annotated[
        bool | None, typer.Option(help="The srsran stack sends no report without them, like a default srsRAN.")
    ] = None,
    speed: Speed = None,
    loop: Loop = None,
    e2: Annotated[str | None, typer.Option(help="A real RIC's HOST:PORT, in place of the stand-in.")] = None,
    pcap: Annotated[Path | None, typer.Option(help="Also write the E2AP messages to this capture file.")] = None,
    cells_out: Annotated[
        Path | None, typer.Option(help="Write the coordinates of a plan's nodes here, for `rapp import-cells`.")
    ] = None,
    label_rapp: Annotated[bool, typer.Option("--label-rapp", help="At the end, hand its labels to the rApp.")] = False,
) -> None:
    """Play a log as E2 nodes, one per cell, once an xApp subscribes. Other settings are JAMWATCH_SIM_* variables."""
    import asyncio

    from e2_sim.service import run_to_the_end
    from e2_sim.settings import SimSettings
    from jamwatch.service.logging import configure_logging
    from jamwatch.service.settings import load_settings

    settings = load_settings(
        SimSettings,
        log=log,
        scenario=scenario,
        seed=seed,
        cell=cell,
        stack=stack,
        rlc_metrics=rlc_metrics,
        speed=speed,
        loop=loop,
        e2_address=e2,
        pcap=pcap,
        cells_out=cells_out,
    )
    configure_logging(settings.log_level)
    if label_rapp:
        from jamwatch_cli.played_labels import play_and_label

        play_and_label(settings)
    else:
        asyncio.run(run_to_the_end(settings))


@group.command()
def feed(
    feed: Annotated[str, typer.Argument(help="srsran+udp://HOST:PORT, srsran+ws://HOST:PORT or oai+file://PATH.")],
    log: LogFile = None,
    scenario: Scenario = None,
    seed: Seed = None,
    cell: Cell = None,
    speed: Speed = None,
    loop: Loop = None,
) -> None:
    """Play a log as a gNB's own metrics, with no RIC. Name the feed as its reader does."""
    import asyncio

    from e2_sim.feeds.gnb import feed_to_the_end
    from e2_sim.settings import SimSettings
    from jamwatch.feeds.address import FeedAddress
    from jamwatch.service.logging import configure_logging
    from jamwatch.service.settings import load_settings

    address = FeedAddress.parse(feed)
    settings = load_settings(SimSettings, log=log, scenario=scenario, seed=seed, cell=cell, speed=speed, loop=loop)
    configure_logging(settings.log_level)
    asyncio.run(feed_to_the_end(address, settings))


@group.command()
def generate(
    out: Annotated[Path, typer.Option(help="Folder for the logs.", file_okay=False)],
    scenarios: Annotated[
        list[str] | None, typer.Argument(help="See `jamwatch sim scenarios`. The default is log1 to log8.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same logs.")] = 0,
    channels: Annotated[
        Channels, typer.Option(help="The paper's nine, a gNB's own metrics, or stock KPM's traffic.")
    ] = Channels.all,
    file_format: Annotated[Format, typer.Option("--format")] = Format.csv,
    plan_out: Annotated[
        Path | None, typer.Option(help="Another folder, for a plan's cell coordinates and its truth.", file_okay=False)
    ] = None,
) -> None:
    """Write seeded, labelled, simulated logs."""
    import json

    from e2_sim.scenarios import catalogue, generator, truth
    from jamwatch.errors import InputError
    from jamwatch.logs.channels import CHANNEL_NAMES, GNB_CHANNELS, PAPER_CHANNELS, TRAFFIC_CHANNELS
    from jamwatch.logs.writer import write_log

    kept = {
        Channels.all: CHANNEL_NAMES,
        Channels.nine: PAPER_CHANNELS,
        Channels.gnb: GNB_CHANNELS,
        Channels.traffic: TRAFFIC_CHANNELS,
    }[channels]
    chosen = {name: catalogue.named(name) for name in scenarios or catalogue.PAPER}
    if plan_out is not None and not any(scenario.plan for scenario in chosen.values()):
        raise InputError("none of these scenarios has a plan; leave out --plan-out, or choose one such as 'hunt'")
    out.mkdir(parents=True, exist_ok=True)
    for name, scenario in chosen.items():
        log = generator.generate(scenario, seed, kept)
        path = out / f"{name}.{file_format}"
        write_log(log, path)
        print(f"{path}: {len(log):,} simulated rows; {scenario.summary}")
        if scenario.plan is not None and plan_out is not None:
            cells_path, truth_path = plan_out / f"{name}.cells.csv", plan_out / f"{name}.truth.json"
            plan_out.mkdir(parents=True, exist_ok=True)
            cells_path.write_text(truth.cells_csv(scenario))
            truth_path.write_text(json.dumps(truth.truth_document(scenario, seed), indent=2) + "\n")
            print(f"{cells_path}: its cells' coordinates\n{truth_path}: its jammers")


@group.command("scenarios")
def list_scenarios() -> None:
    """List the scenarios."""
    from e2_sim.scenarios.catalogue import SCENARIOS

    for name, scenario in SCENARIOS.items():
        print(f"{name:16} {scenario.duration_s / 60:5.0f} min  {scenario.summary}")
