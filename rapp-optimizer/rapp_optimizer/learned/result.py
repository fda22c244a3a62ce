"""What a comparison found. It is safe as JSON: a ratio with nothing to divide by is None."""

from typing import Literal

from pydantic import BaseModel, Field

from rapp_optimizer.learned.request import ComparisonRequest, Kind

METRICS = ("f1", "precision", "recall", "accuracy", "specificity")
TITLES = {
    "sem_cold": "SEM, cold start",
    "sem_tuned": "SEM, tuned",
    "paper": "SEM as published (paper)",
    "ml_by_validation": "Best ML, by validation F1",
    "dl_by_validation": "Best DL, by validation F1",
    "ml_by_test": "Best ML, by test F1 (optimistic)",
    "dl_by_test": "Best DL, by test F1 (optimistic)",
    "lightgbm": "LightGBM",
    "xgboost": "XGBoost",
    "random_forest": "Random forest",
    "logistic_regression": "Logistic regression",
    "svm": "SVM",
    "cnn": "1D-CNN",
    "tcn": "TCN",
    "gru": "GRU",
    "lstm": "LSTM",
    "cnn_lstm": "CNN-LSTM",
}


class Scores(BaseModel):
    f1: float | None = None
    precision: float | None = None
    recall: float | None = None
    accuracy: float | None = None
    specificity: float | None = None


class FoldResult(BaseModel):
    """Every method, scored on the same test rows of one log. Methods are the keys of TITLES."""

    log: str
    training_rows: int
    validation_rows: int
    test_rows: int
    scores: dict[str, Scores]
    validation_f1: dict[Kind, float]
    chosen: dict[str, Kind] = Field(description='The model behind each "best" method.')


class Validation(BaseModel):
    folds: list[FoldResult]
    skipped: dict[str, str] = Field(description="The logs that could not be tested, and why.")
    means: dict[str, Scores] = Field(description="The mean over the logs, as in the paper's Table II.")


class Condition(BaseModel):
    name: Literal["held_out_logs", "matches_sem", "recall_floor", "coverage"]
    met: bool
    finding: str
    data_needed: str = Field(default="", description="What would help, if it is not met.")


class Verdict(BaseModel):
    recommended: bool
    model: Kind | None = Field(description="The model that was judged: the best on validation data.")
    message: str
    conditions: list[Condition]
    f1_difference: float | None = Field(default=None, description="The model's mean held-out F1, less tuned SEM's.")
    f1_interval: tuple[float, float] | None = Field(default=None, description="Its 95% confidence interval.")


class ComparisonResult(BaseModel):
    format_version: Literal[1] = 1
    request: ComparisonRequest
    channels: list[str]
    feature_count: int
    notes: list[str] = Field(description="What was left out, and why.")
    single_environment: Validation
    multi_environment: Validation
    hardest_log: str | None = Field(description="Where single-environment ML is weakest, as in the paper's Table III.")
    verdict: Verdict
    model_sha256: str | None = Field(description="The hash of the model file, if one is recommended.")
