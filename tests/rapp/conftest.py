import uuid

import pytest

from tests.support.postgresql import find_programs, postgresql_server
from tests.support.rapp import running_rapp


@pytest.fixture(scope="session")
def postgresql(missing, library):
    library("psycopg")
    with postgresql_server(find_programs() or missing("PostgreSQL")) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """An empty database of each kind. None is the default, SQLite."""
    if request.param == "sqlite":
        return None
    server, name = request.getfixturevalue("postgresql"), f"test_{uuid.uuid4().hex}"
    import psycopg

    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


@pytest.fixture
async def rapp(tmp_path, database_url):
    async with running_rapp(tmp_path / "rapp", database_url=database_url) as running:
        yield running
