"""Writes the files that follow from the settings models and the charts' values: `make generate`."""

import json
from pathlib import Path
from typing import Any

import yaml

from docs.settings_page import settings_page
from e2_sim.settings import SimSettings
from helm.schemas import DRAFT_7, settings_schema, values_schema
from rapp_optimizer.settings import RappSettings
from xapp_sem.descriptor import descriptor
from xapp_sem.settings import XappSettings

ROOT = Path(__file__).parents[1]
CHARTS = {"jamwatch-xapp": XappSettings, "jamwatch-rapp": RappSettings, "jamwatch-sim": SimSettings}


def values_of(chart: str) -> Any:
    return yaml.safe_load((ROOT / "helm" / chart / "values.yaml").read_text())


def dms_descriptor() -> dict[str, Any]:
    """For OSC's own chart builder, which sets the RMR_* and DBAAS_* variables itself."""
    values, defaults = values_of("jamwatch-xapp"), XappSettings.model_construct()
    service = f"service-{values['namespace']}-{defaults.name}-http.{values['namespace']}"
    return descriptor(defaults) | {
        "annotations": {"prometheus.io/scrape": "true", "prometheus.io/port": str(defaults.http_port)},
        "appenv": {"JAMWATCH_XAPP_HOST": "0.0.0.0", "JAMWATCH_XAPP_CALLBACK_HOST": service},
        "controls": values["settings"] | {"period_ms": defaults.period_ms, "slice_sst": defaults.slice_sst},
    }


def generated_files() -> dict[str, str]:
    """By path in the project."""
    return {
        **{
            f"helm/{chart}/values.schema.json": _json(values_schema(values_of(chart), model))
            for chart, model in CHARTS.items()
        },
        "helm/dms/config-file.json": _json(dms_descriptor()),
        "helm/dms/schema.json": _json({"$schema": DRAFT_7, **settings_schema(XappSettings)}),
        "docs/settings.md": settings_page(),
    }


def _json(value: Any, indent: str = "") -> str:
    """Indented, but with whatever fits on a line kept on one."""
    text = json.dumps(value)
    if len(text) > 110 and isinstance(value, dict | list):
        inner = f"{indent}  "
        members = value.items() if isinstance(value, dict) else ((None, member) for member in value)
        lines = [f"{inner}{f'{json.dumps(name)}: ' if name else ''}{_json(member, inner)}" for name, member in members]
        text = f"{text[0]}\n" + ",\n".join(lines) + f"\n{indent}{text[-1]}"
    return text if indent else f"{text}\n"


if __name__ == "__main__":
    for path, content in generated_files().items():
        (ROOT / path).write_text(content)
