"""Packs the three charts, and the rApp's CSAR for OSC's rApp Manager: `python -m helm.package --help`."""

import json
import subprocess
import uuid
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from string import Template
from typing import Annotated

import typer
import yaml

from helm.generate import CHARTS, ROOT
from xapp_sem.descriptor import VERSION

_TEMPLATES = ROOT / "helm" / "csar"
_ID_NAMESPACE = uuid.UUID("b1d4c0de-7a52-4f0e-9c63-5e1f2a6d8b47")


def descriptor_ids(version: str) -> dict[str, str]:
    """The manager refuses a package if it has one with the same invariant id, so even that is new in each version."""
    return {
        "invariant_id": str(uuid.uuid5(_ID_NAMESPACE, f"invariant/{version}")),
        "descriptor_id": str(uuid.uuid5(_ID_NAMESPACE, version)),
    }


def package(
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("dist"),
    image: Annotated[str, typer.Option(help="The image's repository, as the cluster pulls it.")] = "jamwatch",
    chart_museum: Annotated[
        str, typer.Option(help="The ChartMuseum that the rApp Manager uploads to, as the cluster reaches it.")
    ] = "http://127.0.0.1:8879",
) -> None:
    """Write the charts and the CSAR. Needs helm on PATH."""
    subprocess.run(["helm", "package", *(ROOT / "helm" / chart for chart in CHARTS), "-d", out], check=True)
    chart = out / f"jamwatch-rapp-{VERSION}.tgz"
    chart_path = f"Artifacts/Deployment/HELM/{chart.name}"
    facts = {
        "version": VERSION,
        **descriptor_ids(VERSION),
        "chart_path": chart_path,
        "chart_museum": chart_museum.rstrip("/"),
        "upload_url": f"{chart_museum.rstrip('/')}/api/charts",
        "image": image,
    }
    files: dict[str, str | bytes] = {chart_path: chart.read_bytes()}
    for template in sorted(_TEMPLATES.rglob("*.*")):
        name = template.relative_to(_TEMPLATES).as_posix()
        text = Template(template.read_text()).substitute({fact: json.dumps(value) for fact, value in facts.items()})
        if name.startswith("Files/"):
            name, text = name.removesuffix(".yaml") + ".json", json.dumps(yaml.safe_load(text), indent=2)
        files[name] = text
    files["asd.mf"] = (
        "metadata:\napplication_name: jamwatch-rapp\napplication_provider: Jamwatch\n"
        f"release_date_time: {datetime.now(UTC).isoformat(timespec='seconds')}\nentry_definition_type: asd\n\n"
    ) + "".join(f"Source: {name}\n" for name in ["asd.mf", *files])
    with zipfile.ZipFile(chart.with_suffix(".csar"), "w", zipfile.ZIP_DEFLATED) as csar:
        for name, content in files.items():
            csar.writestr(name, content)
    print(f"Wrote {csar.filename}")


if __name__ == "__main__":
    typer.run(package)
