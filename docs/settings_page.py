"""The text of settings.md, from the settings models."""

import json
from collections.abc import Iterator
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from e2_sim.settings import SimSettings
from jamwatch.oran.rmr import RmrSettings
from rapp_optimizer.settings import RappSettings
from xapp_sem.settings import XappSettings

_INTRODUCTION = """\
# Settings

Each service reads its settings from environment variables; lists and maps are written as JSON. In Helm values, and in
a descriptor's `controls`, the same settings go in lower case and without the prefix: `settings.period_ms: 500`. A
command's options win over `controls`, and those over variables. The detector's parameters are not settings but
[policies](policies.md).

The default `data_dir` is `~/.local/state/jamwatch/xapp` or `rapp`, under `$XDG_STATE_HOME` if that is set.
`make generate` writes this page from the settings models.
"""
_SECTIONS = {"xApp": XappSettings, "RMR, in the xApp": RmrSettings, "rApp": RappSettings, "Simulator": SimSettings}


def settings_page() -> str:
    lines = [_INTRODUCTION]
    for title, model in _SECTIONS.items():
        rows = _rows(model, model.model_config["env_prefix"])
        lines += [f"## {title}", "", "| Variable | Default | Meaning |", "|---|---|---|", *rows, ""]
    return "\n".join(lines)


def _rows(model: type[BaseModel], prefix: str) -> Iterator[str]:
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _rows(type(field.default), f"{prefix}{name.upper()}__")
            continue
        default = None if field.default_factory else field.default
        shown = "" if default is None else f"`{default if isinstance(default, str) else json.dumps(default)}`"
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        meaning = f"{field.description} One of `{'`, `'.join(choices)}`." if choices else field.description
        assert meaning, f"{name} has no description"
        yield f"| `{field.validation_alias or prefix + name.upper()}` | {shown} | {meaning} |"
