"""Each service's image holds only its dependency group, so the group must have all that the service imports."""

import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = ("jamwatch", "xapp_sem", "rapp_optimizer", "e2_sim", "jamwatch_cli")
# Training needs the `ml` or `dl` extra, which only the whole image can have.
TRAINING = {"lightgbm", "onnx", "onnxmltools", "scipy", "skl2onnx", "sklearn", "threadpoolctl", "torch", "xgboost"}


def members(group):
    for member in PROJECT["dependency-groups"][group]:
        yield from [Requirement(member)] if isinstance(member, str) else members(member["include-group"])


def with_their_dependencies(requirements):
    found, waiting = set(), list(requirements)
    while waiting:
        if (name := canonicalize_name(waiting.pop().name)) not in found:
            found.add(name)
            needs = map(Requirement, metadata.requires(name) or ())
            waiting += [need for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return found


def test_each_group_has_what_its_service_imports(library):
    graph = library("grimp").build_graph(
        *PACKAGES, include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )
    for module in graph.modules.copy():
        if parent := module.rpartition(".")[0]:  # To import a module is to run its package's __init__.py too.
            graph.add_import(importer=module, imported=parent)
    providers = metadata.packages_distributions()
    for group, package in {"xapp": "xapp_sem", "rapp": "rapp_optimizer", "sim": "e2_sim"}.items():
        installed = with_their_dependencies(members(group))
        imported = {name.partition(".")[0] for name in graph.find_upstream_modules(package, as_package=True)}
        outside = imported - {*PACKAGES, *sys.stdlib_module_names, *TRAINING, "ricxappframe"}
        assert [name for name in outside if installed.isdisjoint(map(canonicalize_name, providers[name]))] == [], group


@pytest.mark.parametrize("extra", [None, "postgres", "dask", "serve"])
def test_the_lock_file_has_a_version_that_each_dependency_allows(extra):
    lines = (ROOT / "constraints.txt").read_text().splitlines()[1:]
    locked = {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}
    project = PROJECT["project"]
    for need in map(Requirement, project["optional-dependencies"][extra] if extra else project["dependencies"]):
        assert locked[canonicalize_name(need.name)] in need.specifier, need
