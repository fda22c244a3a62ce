"""A model file, loaded. It is one ONNX graph and its card; onnxruntime is all that it needs."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.learned.card import CARD_KEY, FORMAT_VERSION, INPUT_NAME, OUTPUT_NAME, VERSION_KEY, ModelCard
from jamwatch.learned.extras import require_extra
from jamwatch.learned.features import FeatureSet, Scaling
from jamwatch.learned.history import History, Windows
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.policy.documents import load_object, shown, validated

MAX_MODEL_BYTES = 64 << 20
THRESHOLD = 0.5
_ONLY_FATAL_LOGS = 4


class LearnedModel:
    """Holds no state of any UE. Raises InputError for bytes that are not a working model."""

    def __init__(self, content: bytes) -> None:
        require_extra("serve", "running a learned model")
        import onnxruntime

        if len(content) > MAX_MODEL_BYTES:
            raise InputError(f"the model is larger than the limit of {MAX_MODEL_BYTES >> 20} MiB")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL_LOGS
        # The errors of onnxruntime share no narrower class.
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"], enable_fallback=0)
            metadata = self._session.get_modelmeta().custom_metadata_map
        except Exception as error:
            raise InputError(f"the model is not an ONNX file that can be run: {error}") from None

        self.sha256 = hashlib.sha256(content).hexdigest()
        self.card = card = _card_in(metadata)
        self._features = FeatureSet(card.channels)
        if not len(card.feature_mean) == len(card.feature_scale) == len(self._features.names):
            raise InputError("the model's scaling does not fit its channels")
        self._scaling = Scaling(np.array(card.feature_mean, np.float32), np.array(card.feature_scale, np.float32))
        self._try_once()

    def probabilities(self, windows: Windows) -> NDArray[np.float32]:
        """How likely each report is jammed, from a History of the card's channels and sequence length."""
        features = self._scaling.apply(self._features.of(windows))
        inputs = features if self.card.sequence_length > 1 else features[:, 0]
        try:
            (by_class,) = self._session.run([OUTPUT_NAME], {INPUT_NAME: inputs})
            return np.asarray(by_class[:, -1], np.float32).reshape(len(features))
        except Exception as error:
            raise InputError(f"the model failed to run: {error}") from None

    def _try_once(self) -> None:
        history = History(self.card.channels, self.card.sequence_length)
        windows = history.push(np.zeros(2), np.zeros(2, np.int32), np.arange(2), np.zeros((2, CHANNEL_COUNT)))
        if not np.isfinite(self.probabilities(windows)).all():
            raise InputError("the model gives no probabilities")


def _card_in(metadata: dict[str, str]) -> ModelCard:
    if VERSION_KEY not in metadata:
        raise InputError("the ONNX file is not a Jamwatch model: it has no format version")
    if metadata[VERSION_KEY] != str(FORMAT_VERSION):
        raise InputError(
            f"the model has format version {shown(metadata[VERSION_KEY])}, and this release reads {FORMAT_VERSION}"
        )
    try:
        return validated(ModelCard, load_object(metadata.get(CARD_KEY, "")))
    except InputError as error:
        raise InputError(f"the model's card is damaged: {error}") from None
