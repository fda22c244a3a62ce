"""What a model file says about itself, as JSON in its ONNX metadata."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from jamwatch.logs.channels import CHANNEL_NAMES

# It also versions the features: a change to any of them needs a new one.
FORMAT_VERSION = 1
VERSION_KEY, CARD_KEY = "jamwatch.format_version", "jamwatch.card"
INPUT_NAME, OUTPUT_NAME = "features", "probabilities"
MAX_SEQUENCE_LENGTH = 32

Range = tuple[float, float]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ChannelRange(_Part):
    """Where a channel lay in the training data, with a margin. Traffic is in dB."""

    clean: Range
    clean_or_jammed: Range
    always_reported: bool


class TrainingData(_Part):
    """The labelled reports that a model's training rows were drawn from."""

    logs: list[str]
    jammed_reports: int
    clean_reports: int
    period_s: Range
    channels: dict[str, ChannelRange]


class ModelCard(_Part):
    kind: Annotated[str, Field(max_length=100)]
    channels: list[str] = Field(min_length=1)
    sequence_length: int = Field(ge=1, le=MAX_SEQUENCE_LENGTH)
    feature_mean: list[float]
    feature_scale: list[PositiveFloat]
    training: TrainingData

    @model_validator(mode="after")
    def _channels_are_known(self) -> Self:
        if self.channels != [name for name in CHANNEL_NAMES if name in self.channels]:
            raise ValueError("its channels are not known ones, in the order of the channel table")
        if list(self.training.channels) != self.channels:
            raise ValueError("its training data has other channels than it takes")
        return self
