import io
import json
import os
import tarfile
import zipfile
from pathlib import Path

import jsonschema
import pytest
import yaml

from helm.generate import CHARTS, ROOT, generated_files
from helm.package import descriptor_ids, package
from xapp_sem.controls import settings_with_controls
from xapp_sem.descriptor import VERSION

DMS = ROOT / "helm" / "dms"


def test_the_generated_files_follow_the_settings():
    stale = [path for path, text in generated_files().items() if (ROOT / path).read_text() != text]
    assert not stale, "run `make generate`"


@pytest.mark.parametrize("chart", CHARTS)
def test_the_charts_have_the_project_s_version(chart):
    described = yaml.safe_load((ROOT / "helm" / chart / "Chart.yaml").read_text())
    assert described["version"] == described["appVersion"] == VERSION


def test_the_descriptor_s_controls_fit_their_schema_and_become_settings(tmp_path, monkeypatch):
    descriptor = json.loads((DMS / "config-file.json").read_text())
    descriptor["controls"] |= {"period_ms": 250, "alarm_url": "none"}
    jsonschema.validate(descriptor["controls"], json.loads((DMS / "schema.json").read_text()))
    (tmp_path / "config-file.json").write_text(json.dumps(descriptor))
    for name, value in {**descriptor["appenv"], "XAPP_DESCRIPTOR_PATH": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    settings = settings_with_controls()
    assert (settings.period_ms, settings.alarm_url) == (250, None)
    assert settings.rmr_host == f"service-ricxapp-{descriptor['name']}-rmr.ricxapp"


def test_the_csar_holds_all_that_it_names(program, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("helm")).parent), prepend=os.pathsep)
    package(tmp_path, image='registry.example.org/a "b": c')
    with zipfile.ZipFile(tmp_path / f"jamwatch-rapp-{VERSION}.csar") as csar:
        files = {name: csar.read(name) for name in csar.namelist()}
    meta = yaml.safe_load(files["TOSCA-Metadata/TOSCA.meta"])
    manifest = files[meta["ETSI-Entry-Manifest"]].decode().splitlines()
    assert {line.removeprefix("Source: ") for line in manifest if line.startswith("Source: ")} == set(files)

    asd = yaml.safe_load(files[meta["Entry-Definitions"]])["topology_template"]["node_templates"]
    invariant_id = asd["applicationServiceDescriptor"]["properties"]["descriptor_invariant_id"]
    assert invariant_id == descriptor_ids(VERSION)["invariant_id"] != descriptor_ids("99.0.0")["invariant_id"]
    (artifact,) = asd["applicationServiceDescriptor"]["artifacts"].values()
    (element,) = json.loads(files["Files/Acm/instances/k8s-instance.json"])["elements"].values()
    chart = element["properties"]["chart"]
    with tarfile.open(fileobj=io.BytesIO(files[artifact["file"]])) as packed:
        described = yaml.safe_load(packed.extractfile(f"{chart['chartId']['name']}/Chart.yaml"))
        assert packed.getmember("jamwatch-rapp/templates/_shared.tpl").isfile()
    assert described["version"] == chart["chartId"]["version"]
    assert chart["overrideParams"] == {"image.repository": 'registry.example.org/a "b": c'}
    templates = json.loads(files["Files/Acm/definition/compositions.json"])["topology_template"]["node_templates"]
    assert templates[element["definition"]["name"]]["version"] == element["definition"]["version"]
