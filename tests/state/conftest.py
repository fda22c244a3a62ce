import pytest

from tests.support.programs import Redis


@pytest.fixture
def redis_server(program, tmp_path):
    with Redis(program("redis-server"), tmp_path) as server:
        yield server


@pytest.fixture
def on_redis(redis_server):
    return {"redis_host": "127.0.0.1", "redis_ports": str(redis_server.port)}


@pytest.fixture(params=["file", "redis"])
def store(request):
    """The settings for each kind of store."""
    return request.getfixturevalue("on_redis") if request.param == "redis" else {}
