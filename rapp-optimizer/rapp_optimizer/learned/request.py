"""What an operator asks of a comparison."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from jamwatch.policy import Scope
from jamwatch.policy.models import MAX_SCOPE_CELLS, CellName

MlKind = Literal["lightgbm", "xgboost", "random_forest", "logistic_regression", "svm"]
DlKind = Literal["cnn", "tcn", "gru", "lstm", "cnn_lstm"]
Kind = Literal[MlKind, DlKind]
# Ties go to the first, so the trees come first: they are cheap to serve, and do not extrapolate.
FAMILIES: dict[str, tuple[Kind, ...]] = {"ml": get_args(MlKind), "dl": get_args(DlKind)}
KINDS: tuple[Kind, ...] = get_args(Kind)


class ComparisonRequest(BaseModel):
    """The models to try, and the limits that one must keep to be recommended."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    cells: list[CellName] | None = Field(
        default=None, min_length=1, max_length=MAX_SCOPE_CELLS, description="Use these cells only. Default: all."
    )
    models: list[Kind] | None = Field(
        default=None, min_length=1, max_length=len(KINDS), description="Default: all that the installed extras allow."
    )
    recall_floor: float = Field(default=0.9, ge=0, le=1, description="Least recall on every held-out log.")
    margin: float = Field(
        default=0.02, ge=0, le=1, description="How far under tuned SEM a model's F1 and specificity may be, and match."
    )
    training_rows: int = Field(default=3000, ge=200, le=50_000, description="Most rows that one model is fitted on.")
    seed: int = Field(default=0, ge=0, lt=2**31, description="Seeds the samples, the models and the bootstrap.")

    @property
    def scope(self) -> Scope:
        return Scope(cells=None if self.cells is None else tuple(self.cells))
