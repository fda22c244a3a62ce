"""What `jamwatch tune` does for each method: read, search, write the parameters, and say what was found."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jamwatch.errors import InputError
from jamwatch.policy import Policy, Scope, read_policy
from jamwatch.policy.catalogue import as_json as policy_text
from jamwatch.policy.documents import read_document, validated
from jamwatch.policy.paper import PaperPolicy, read_paper_policy
from jamwatch.service.files import write_atomically
from jamwatch_cli.log_runs import LogSource
from jamwatch_cli.progress import Progress
from jamwatch_cli.tuning_table import show_paper_search, show_search
from rapp_optimizer.tuning.paper_grid import DEFAULT_GRID, read_paper_grid
from rapp_optimizer.tuning.paper_search import search_paper
from rapp_optimizer.tuning.request import SearchRequest, read_grid
from rapp_optimizer.tuning.search import search


@dataclass(frozen=True)
class TuningRun:
    source: LogSource
    out: Path
    policy_file: Path | None
    grid_file: Path | None
    cells: list[str] | None
    workers: int | None
    as_json: bool

    def live(self, limits: dict[str, float | None], dask_address: str | None) -> None:
        current = read_policy(self.policy_file) if self.policy_file else Policy()
        grid = read_grid(self.grid_file) if self.grid_file else None
        given = {"cells": self.cells or current.scope.cells, "grid": grid, **limits}
        request = validated(SearchRequest, {name: value for name, value in given.items() if value is not None})
        self._check_out("a policy", read_policy)

        logs = self.source.by_name(self.cells)
        with Progress() as progress:
            advance = progress.part("search", 0, 1)
            result = search(
                logs, current.parameters, request, progress=advance, workers=self.workers, dask_address=dask_address
            )
        revision = current.revision + (result.outcome == "improved" or request.scope != current.scope)
        tuned = Policy(scope=request.scope, revision=revision, shadow=current.shadow, parameters=result.parameters)
        self._write(tuned.payload())

        if self.as_json:
            print(result.model_dump_json(indent=2))
        else:
            show_search(result)
            print(f"Wrote the {'new' if result.outcome == 'improved' else 'current'} parameters to {self.out}")

    def paper(self) -> None:
        current = read_paper_policy(self.policy_file) if self.policy_file else PaperPolicy()
        grid = read_paper_grid(self.grid_file) if self.grid_file else DEFAULT_GRID
        scope = validated(Scope, {"cells": self.cells}) if self.cells else current.scope
        self._check_out("the paper's parameters", _require_paper_parameters)

        logs = self.source.by_name(self.cells)
        with Progress() as progress:
            start, advance = current.parameters.plain(), progress.part("search", 0, 1)
            result = search_paper(logs, start, grid, cells=scope.cells, progress=advance, workers=self.workers)
        self._write(PaperPolicy(scope=scope, parameters=result.parameters).model_dump(mode="json", exclude_none=True))

        if self.as_json:
            print(result.model_dump_json(indent=2))
        else:
            show_paper_search(result)
            print(f"Wrote the parameters to {self.out}. Use them with: --method paper --policy {self.out}")

    def _check_out(self, kind: str, read: Callable[[Path], object]) -> None:
        """Replace only an earlier file of the same kind, so that a mistyped path cannot overwrite a log or labels."""
        if self.out.exists() and self.out.stat().st_size:
            try:
                read(self.out)
            except InputError as error:
                raise InputError(f"--out would replace a file that is not {kind} ({error})") from None

    def _write(self, document: dict[str, Any]) -> None:
        self.out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.out, policy_text(document).encode())


def _require_paper_parameters(path: Path) -> None:
    if "method" not in read_document(PaperPolicy, path).model_fields_set:
        raise InputError(f"{path} names no method")
