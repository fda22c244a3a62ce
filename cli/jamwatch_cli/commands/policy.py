"""`jamwatch policy`: check a policy file, and write the A1 policy types."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
group = typer.Typer(help="Check policy files, and write the A1 policy types.", no_args_is_help=True)
app.add_typer(group, name="policy")


@group.command()
def check(file: Annotated[Path, typer.Argument(help="A policy of type 20100.")]) -> None:
    """Validate a policy file, and print it with every value filled in, as A1 carries it."""
    from jamwatch.policy import read_policy
    from jamwatch.policy.catalogue import as_json

    print(as_json(read_policy(file).payload()), end="")


@group.command()
def types(out: Annotated[Path, typer.Option(help="The folder to write to.")]) -> None:
    """Write the A1 policy types, as the mediator takes them, and examples of each."""
    from jamwatch.policy.catalogue import generated_files

    for name, text in generated_files().items():
        path = out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        print(path)
