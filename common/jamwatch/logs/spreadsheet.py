"""Keeps users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")


def as_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would evaluate. The CSV writer still has to quote it."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text(field: str) -> str:
    """Undo `as_text`."""
    return field[1:] if field.startswith("'") and _FORMULA.match(field) else field
