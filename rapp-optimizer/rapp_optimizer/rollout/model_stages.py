"""What the xApps report of a model that is being rolled out. An xApp can hold its policy and fail to run it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from jamwatch.api.views import CellView, ModelView
from jamwatch.policy import MODEL_POLICY_TYPE_ID
from rapp_optimizer.errors import ConflictError
from rapp_optimizer.rollout.progress import listed
from rapp_optimizer.store.tables.rollouts import RolloutRow


def fallbacks(row: RolloutRow, cells: Iterable[CellView]) -> list[str]:
    """One line for each reason that the model is not running, with the message of the first cell that gave it."""
    names, messages = defaultdict(list), dict[str, str | None]()
    for name, view in _views(row, cells):
        if view.reason:
            names[view.reason].append(name)
            messages.setdefault(view.reason, view.message)
    return [f"the model is not running in {listed(names[each])} ({each}): {messages[each]}" for each in names]


def require_a_run_in_shadow(row: RolloutRow, cells: list[CellView]) -> None:
    is_model_in_shadow = row.policy_type_id == MODEL_POLICY_TYPE_ID and row.stage == "shadow"
    if is_model_in_shadow and not any(view.reports for _, view in _views(row, cells)):
        raise ConflictError("; ".join(["the model has judged no report in shadow yet", *fallbacks(row, cells)]))


def _views(row: RolloutRow, cells: Iterable[CellView]) -> Iterator[tuple[str, ModelView]]:
    if row.policy_type_id != MODEL_POLICY_TYPE_ID or row.decision != "approved":
        return
    scope = set(row.cells or ())
    for cell in cells:
        view = cell.shadow_model if row.stage == "shadow" else cell.model
        if view and view.sha256 == row.content["sha256"] and (not scope or cell.cell in scope):
            yield cell.cell, view
