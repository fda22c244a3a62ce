"""The arguments and options that the commands on logs share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class MethodName(StrEnum):
    live = "live"
    paper = "paper"


class DateOrderName(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


Logs = Annotated[list[Path], typer.Argument(metavar="LOG|DIR...", help="Logs, or folders of logs at any depth.")]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder for the decisions, incidents and events.")]
PolicyFile = Annotated[
    Path | None, typer.Option("--policy", metavar="FILE", help="An A1 policy whose parameters replace the cold start.")
]
Method = Annotated[
    MethodName, typer.Option("--method", help="live is what the xApp runs; paper is SEM as published, and looks ahead.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="OURS=YOURS",
        help="Read a column under another name (ul_snr=SINR), give its unit ('dl_bler=(%)', 'dl_kbps=rate (Mbps)'), "
        "or leave it out (rssi=-). Repeatable.",
    ),
]
DateOrder = Annotated[DateOrderName | None, typer.Option("--date-order", help="How to read dates such as 01/02/2025.")]
LabelFile = Annotated[
    Path | None,
    typer.Option(
        "--labels", metavar="FILE", help="Intervals of jamming: start, end, and if wanted cell, ue and label."
    ),
]
Zone = Annotated[
    str | None,
    typer.Option("--zone", help="For a schedule's times that have none, as in Europe/Berlin or UTC+2. Default: UTC."),
]
SkipOutside = Annotated[
    bool, typer.Option("--skip-outside", help="Leave out a schedule's rows that touch no report, and do not refuse it.")
]
CellsFile = Annotated[
    Path | None,
    typer.Option(
        "--cells", metavar="FILE", help="Cells' coordinates, as for `rapp import-cells`, so that events get a region."
    ),
]
Plot = Annotated[bool, typer.Option("--plot", help="Also draw channels, baseline, flags and labels to STEM.png.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
