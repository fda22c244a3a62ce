"""`jamwatch decode`."""

import json
import math
import re
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

# A message is at most 1 MiB, and "0x00, " spends six characters on a byte.
_MAX_FILE_BYTES = 8 << 20


@app.command()
def decode(
    hexfile: Annotated[Path, typer.Argument(help="The bytes in hex. Spaces, colons, commas and 0x are ignored.")],
    message: Annotated[
        bool, typer.Option("--message", help="The bytes are a KPM or MAC message with no E2AP around it.")
    ] = False,
) -> None:
    """Print the UE reports of an E2AP indication as JSON. It may be of KPM or of OAI's MAC service model."""
    from jamwatch.errors import InputError

    with hexfile.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MAX_FILE_BYTES + 1)
    if len(text) > _MAX_FILE_BYTES:
        raise InputError(f"{hexfile} is past the limit of {_MAX_FILE_BYTES >> 20} MiB")
    digits = re.sub(r"\b0[xX]|\\x|[\s:,]", "", text)
    if stray := re.search("[^0-9a-fA-F]", digits):
        raise InputError(f"{hexfile} is not hex in UTF-8 text: it holds {stray.group()!r}")
    if len(digits) % 2 or not digits:
        raise InputError(f"{hexfile} holds {len(digits)} hex digits, and a message needs two for each byte")
    rows = [
        {"ue": ue, "values": {name: _as_json(value) for name, value in values.items()}}
        for ue, values in _reports(bytes.fromhex(digits), message)
    ]
    print(json.dumps(rows, indent=2))


def _reports(data: bytes, is_bare: bool) -> list[tuple[str, dict[str, float]]]:
    from jamwatch.errors import InputError
    from jamwatch.oran.e2ap import FUNCTION_ID, MESSAGE_ID, indication_elements
    from jamwatch.oran.kpm import list_reports
    from jamwatch.oran.mac import wire as mac

    # A bare message does not name its model, but only a MAC message has the length that its first bytes give.
    is_mac = False
    try:
        elements = {MESSAGE_ID: data} if is_bare else indication_elements(data)
        is_mac = int.from_bytes(elements.get(FUNCTION_ID, b"")) == mac.FUNCTION_ID
        if is_mac or is_bare:
            return mac.list_records(elements[MESSAGE_ID])
    except InputError as error:
        if is_mac:
            raise InputError(f"cannot decode the indication: {error}") from error
    return list_reports(data, bare=is_bare)


def _as_json(value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return int(value) if value.is_integer() and abs(value) < 1 << 53 else value
