import sqlite3
from contextlib import closing

import pytest

from jamwatch.errors import InputError
from tests.support.rapp import log_csv, running_rapp


@pytest.fixture
async def database(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/logs", content=log_csv())
    return tmp_path / "rapp.sqlite"


def damage(path, table):
    """Overwrite the table's first page, or with no table the file's."""
    with closing(sqlite3.connect(path)) as connection:
        (page_bytes,) = connection.execute("PRAGMA page_size").fetchone()
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone() or [1]
    with path.open("r+b") as file:
        file.seek((page - 1) * page_bytes)
        file.write(b"\xff" * page_bytes)


@pytest.mark.parametrize(("table", "cause"), [(None, "not a database"), ("uploads", "malformed")])
async def test_damage_that_stops_the_start_is_named_and_no_file_is_changed(database, table, cause):
    damage(database, table)
    before = {path: path.read_bytes() for path in [database, *database.parent.glob("uploads/*")]}
    with pytest.raises(InputError, match=rf"cannot open the database .*rapp\.sqlite: .*{cause}"):
        async with running_rapp(database.parent):
            pass
    assert len(before) == 2 and before == {path: path.read_bytes() for path in before}


async def test_damage_that_a_request_meets_is_named_and_the_rest_is_served(database):
    damage(database, "jobs")
    async with running_rapp(database.parent) as rapp:
        detail = (await rapp.api.get("/jobs", status=503))["detail"]
        assert detail == "the database cannot be used: database disk image is malformed"
        assert len(await rapp.api.get("/logs")) == 1
