"""Small JSON documents that people type (policies, grids): bounded reading, and errors that name the cause."""

import difflib
import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from jamwatch.errors import InputError

MAX_DOCUMENT_BYTES = 1 << 20
MAX_NESTING = 16
_MAX_ERRORS_SHOWN = 5
_MAX_NAME_SHOWN = 60

Model = TypeVar("Model", bound=BaseModel)


def load_object(text: bytes | str) -> dict[str, Any]:
    """Parse one JSON object. Names are folded to lower case, which is how all of ours are spelt."""
    if len(text) > MAX_DOCUMENT_BYTES:
        raise InputError(f"larger than the limit of {MAX_DOCUMENT_BYTES:,} bytes")
    too_deep = InputError(f"nested deeper than the limit of {MAX_NESTING} levels")
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        raise InputError(_bad_json(error)) from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise InputError("expected one JSON object, in { }")
    level: list[Any] = [document]
    for _ in range(MAX_NESTING):
        members = (member for item in level for member in (item.values() if isinstance(item, dict) else item))
        level = [member for member in members if isinstance(member, dict | list)]
    if level:
        raise too_deep
    return document


def validated(model: type[Model], document: dict[str, Any]) -> Model:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        problems = error.errors(include_url=False)
        raise InputError("; ".join(_explain(model, problem) for problem in problems[:_MAX_ERRORS_SHOWN])) from None


def read_document(model: type[Model], path: Path | str) -> Model:
    with open(path, "rb") as file:
        text = file.read(MAX_DOCUMENT_BYTES + 1)
    try:
        return validated(model, load_object(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def shown(name: object) -> str:
    """A user's text, short and with no control characters, for an error message."""
    return ascii(name).strip("'")[:_MAX_NAME_SHOWN]


def unknown_name(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name[:_MAX_NAME_SHOWN], known, n=1)
    return f'unknown name; did you mean "{close[0]}"?' if close else "unknown name"


def _bad_json(error: json.JSONDecodeError) -> str:
    if not error.doc.strip():
        return "it is empty; expected one JSON object, in { }"
    found = shown(error.doc[error.pos : error.pos + _MAX_NAME_SHOWN].partition("\n")[0]) or "the end"
    return (
        f"not valid JSON at line {error.lineno}, column {error.colno} ({found}): {error.msg}. "
        "JSON takes double quotes, and no comments or trailing commas"
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for spelling, value in pairs:
        name = spelling.strip().lower()
        if name in members:
            raise InputError(f'"{shown(name)}" is given twice')
        members[name] = value
    return members


def _explain(model: type[BaseModel], problem: ErrorDetails) -> str:
    location = problem["loc"]
    text = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        name, at_top = str(location[-1]), len(location) == 1
        inner = model.model_fields.get("parameters")
        parameters = getattr(inner and inner.annotation, "model_fields", {})
        if at_top and name in parameters:
            text = 'belongs inside "parameters"'
        else:
            text = unknown_name(name, list(model.model_fields) if at_top else [*parameters, "cells"])
    return f"{'.'.join(map(shown, location))}: {text}" if location else text
