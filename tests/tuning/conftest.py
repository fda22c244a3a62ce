import pytest

from tests.support.bursts import burst_log


@pytest.fixture(scope="session")
def two_logs():
    return {"a": burst_log(seed=1), "b": burst_log(seed=2)}
