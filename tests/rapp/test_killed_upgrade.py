"""A data folder of the first release is upgraded by processes that are each killed a little later than the last."""

import itertools
import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq
from alembic import command, config
from sqlalchemy import MetaData, create_engine, event, func, insert, select

from rapp_optimizer.recording.housekeeping import Housekeeping
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from tests.support.rapp import T0, running_rapp

SAMPLE = Path(__file__).parents[1] / "samples" / "rapp-v1"
FOR_EVER_DAYS = 100_000


def store_the_sample(root, database_url):
    """Returns every row, by table."""
    shutil.copytree(SAMPLE, root)
    with closing(sqlite3.connect(root / "sample.sqlite")) as sample:
        sample.executescript((SAMPLE / "rapp.sql").read_text())
    source, tables = create_engine(f"sqlite:///{root}/sample.sqlite"), MetaData()
    tables.reflect(source, only=lambda name, _: name != "alembic_version")
    database, options = Database(root, database_url), config.Config()
    options.set_main_option("script_location", "rapp_optimizer.store:migrations")
    with source.connect() as reading, database.writing() as session:
        options.attributes["connection"] = session.connection()
        command.upgrade(options, "0001")
        rows = {
            table: [dict(row) for row in reading.execute(select(table)).mappings()] for table in tables.sorted_tables
        }
        for table in filter(rows.get, rows):
            session.execute(insert(table), rows[table])
            if database_url and (key := table.autoincrement_column) is not None:
                session.execute(select(func.setval(func.pg_get_serial_sequence(table.name, key.name), func.max(key))))
    source.dispose()
    database.close()
    return rows


def migrate(database, _):
    database.migrate()


def catch_up(database, folder):
    Housekeeping(database, folder, FOR_EVER_DAYS * 86_400, 1 << 30).run()


def run_until_killed(step, root, database_url, last_statement):
    database, folder, statements = Database(root, database_url), DataFolder(root, 0), itertools.count()

    def maybe_die(*_):
        if next(statements) == last_statement:
            os.kill(os.getpid(), signal.SIGKILL)

    for moment in ("before_cursor_execute", "commit"):
        event.listen(database.engine, moment, maybe_die)
    with folder.claimed():
        step(database, folder)


async def test_the_first_format_opens_whole_however_often_its_upgrade_is_killed(tmp_path, database_url):
    rows = store_the_sample(root := tmp_path / "rapp", database_url)
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["alembic.command", "rapp_optimizer.recording.housekeeping", "tests.support.rapp"])
    for step, stride in ((migrate, 11), (catch_up, 5)):
        exit_codes = []
        while set(exit_codes) <= {-signal.SIGKILL}:
            arguments = step, root, database_url, stride * (len(exit_codes) + 1)
            (process := processes.Process(target=run_until_killed, args=arguments)).start()
            process.join()
            exit_codes.append(process.exitcode)
        assert len(exit_codes) > 2 and exit_codes[-1] == 0

    with closing(Database(root, database_url)) as database, database.reading() as session:
        for table, stored in rows.items():
            assert [dict(row) for row in session.execute(select(table)).mappings()] == stored, table.name
        assert DataFolder(root, 0).strays(session) == []
    [reports] = (pq.read_table(path) for path in (SAMPLE / "recordings").iterdir())
    async with running_rapp(root, database_url=database_url, retention_days=FOR_EVER_DAYS) as rapp:
        recorded = rapp.parts.library.archive.table(0, 2 * T0).select(reports.column_names)
        assert recorded.to_pandas().equals(reports.to_pandas())
        assert rapp.parts.summaries.read(0, 2 * T0).reports.sum() == len(reports)
        coverage = await rapp.api.get("/coverage")
        assert [log["jammed_reports"] for log in coverage["logs"]] == [10, 5]
