import pytest

from tests.support.bursts import burst_log


@pytest.fixture(scope="session")
def ml(library):
    for name in ("onnxruntime", "sklearn", "skl2onnx", "onnxmltools", "lightgbm", "xgboost"):
        library(name)


@pytest.fixture(scope="session")
def logs():
    return {f"day{seed}": burst_log(seed) for seed in range(4)}
