"""Finds the logs among files and folders, and names their results."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from jamwatch.errors import InputError
from jamwatch.logs.parsing.files import holds_statistics

LOG_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")
# Most files with these names are no logs of ours, so their content decides. FlexRIC's databases have no suffix.
CAPTURE_SUFFIXES = (".log", ".txt", ".out", ".sqlite", ".sqlite3", ".db", "")
INCIDENTS_SUFFIX = ".incidents.jsonl"
SUSPICIONS_SUFFIX = ".suspicions.jsonl"
EVENTS_SUFFIX = ".events.jsonl"
RECORD_SUFFIXES = (INCIDENTS_SUFFIX, SUSPICIONS_SUFFIX, EVENTS_SUFFIX)
_DECISIONS_START = b"time,cell,ue,jammed,incident,"


def find_logs(
    paths: Iterable[Path], exclude: Path | None = None, with_captures: bool = True
) -> list[tuple[Path, Path]]:
    """Each log with the relative stem of its results. A folder means every log under it, but for those in `exclude`.

    Where a/x.csv and b/x.csv would share a stem, all stems start from the folder that the paths have in common.
    Logs that still share one, such as x.csv and x.parquet, are refused.

    Console text and databases hold no labels, so without `with_captures` only a folder with no other log gives them.
    """
    found: dict[Path, tuple[Path, Path]] = {}
    for given in map(Path, paths):
        if not given.exists():
            raise InputError(f"{given}: no such file or folder")
        logs = _logs_under(given, exclude, with_captures) if given.is_dir() else [given]
        if not logs:
            kinds = f"{', '.join(LOG_SUFFIXES)}, gzipped or not, a gNB's console text and FlexRIC's database"
            raise InputError(f"{given}: no logs here; looked for {kinds}")
        for path in logs:
            found.setdefault(Path(os.path.abspath(path)), (path, given if given.is_dir() else given.parent))

    named = [(path, _stem(path, folder)) for path, folder in found.values()]
    if _clash(named):
        common = Path(os.path.commonpath([os.path.abspath(folder) for _, folder in found.values()]))
        named = [(path, _stem(path, common)) for path, _ in found.values()]
    # Of run.json and run.log, the second keeps its suffix.
    uses = Counter(str(stem).casefold() for _, stem in named)
    named = [
        (path, stem.with_name(path.name) if uses[str(stem).casefold()] > 1 and not _has_log_suffix(path) else stem)
        for path, stem in named
    ]
    if clash := _clash(named):
        raise InputError(
            f"{clash[0]} and {clash[1]} would both have results of one name; rename one, or run them apart"
        )
    return named


def _stem(path: Path, folder: Path) -> Path:
    return _without_gz(Path(os.path.relpath(path, folder))).with_suffix("")


def _clash(named: list[tuple[Path, Path]]) -> tuple[Path, Path] | None:
    owners: dict[str, Path] = {}
    for path, stem in named:
        if (owner := owners.setdefault(str(stem).casefold(), path)) != path:  # Some file systems ignore case.
            return owner, path
    return None


def holds_decisions(path: Path) -> bool:
    with path.open("rb") as file:
        return _DECISIONS_START.startswith(file.read(len(_DECISIONS_START)))


def _without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _has_log_suffix(path: Path) -> bool:
    return _without_gz(path).suffix.lower() in LOG_SUFFIXES


def _logs_under(folder: Path, exclude: Path | None, with_captures: bool) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    excluded, found = exclude and exclude.resolve(), []
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if name[0] != "." and Path(parent, name).resolve() != excluded]
        found += [
            Path(parent, name)
            for name in files
            if not name.startswith((".", "~$"))
            and not name.endswith(RECORD_SUFFIXES)
            and not (name.removesuffix(".csv") + INCIDENTS_SUFFIX in files and holds_decisions(Path(parent, name)))
        ]
    logs = list(filter(_has_log_suffix, found))
    if with_captures or not logs:
        logs += filter(
            holds_statistics, (each for each in found if _without_gz(each).suffix.lower() in CAPTURE_SUFFIXES)
        )
    return sorted(logs)
