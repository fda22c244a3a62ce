import shutil
import sqlite3
import zlib
from pathlib import Path

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.errors import InputError
from jamwatch.sem.parameters import Parameters
from tests.support.programs import eventually
from tests.support.saving import CLEAN_DB, JAMMED_DB, running
from xapp_sem.state import restoring, saved
from xapp_sem.state.records import Baselines, IncidentRecord, PolicyRecord
from xapp_sem.state.stores import FileStore, StoreError
from xapp_sem.state.tables import SharedTable

SAMPLE = Path(__file__).parents[1] / "samples" / "state-v1.sqlite3"


async def test_a_restart_in_mid_jam_resumes_the_same_incident(tmp_path, store):
    async with running(tmp_path, **store) as first:
        incident = first.jam()
    async with running(tmp_path, **store) as second:
        decisions = second.report([55], JAMMED_DB)
        assert decisions["jammed"].all() and (decisions["incident_opened_s"] == incident.opened_s).all()
        second.recover()
    async with running(tmp_path, **store) as third:
        assert third.outcomes() == {incident.id: "cleared"}


async def test_the_time_that_we_were_down_does_not_count_as_calm(tmp_path):
    async with running(tmp_path) as first:
        incident = first.jam()
    async with running(tmp_path) as second:
        second.detector.set_parameters(0, Parameters(incident_close_s=1))
        second.report(range(57, 60), JAMMED_DB)
        assert second.outcomes() == {incident.id: None}


async def test_a_jammer_that_came_on_while_we_were_down_is_caught(tmp_path):
    async with running(tmp_path) as first:
        first.report(range(30), CLEAN_DB)
        await eventually(lambda: FileStore(tmp_path / "state.sqlite3").names("cell"))
    async with running(tmp_path) as second:
        second.report(range(35, 55), JAMMED_DB)
        assert list(second.outcomes().values()) == [None]


async def test_a_cell_takes_its_incident_to_another_shard(tmp_path, store):
    async with running(tmp_path, **store) as whole:
        _, south = whole.jam("north"), whole.jam("south")
    async with running(tmp_path, owns="south".__eq__, shard_index=1, **store) as half:
        assert half.detector.cell_names == ["south"]
        assert half.outcomes() == {south.id: None}


async def test_shards_share_policies_and_their_deletion(tmp_path, store):
    async with running(tmp_path, **store) as first, running(tmp_path, shard_index=1, **store) as second:
        first.state.put_policy(20100, "p", "{}")
        await eventually(lambda: second.policies == {"p": "{}"})
        second.state.put_policy(20100, "p", None)
        await eventually(lambda: first.policies == {"p": None})


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["put", "delete", "sync", "wipe"]), st.integers(0, 2))))
def test_shards_come_to_agree_on_the_last_change_whatever_the_store_loses(steps):
    shards, store, last = [SharedTable(PolicyRecord, lambda *_: None) for _ in range(3)], {}, {}

    def sync(table):
        table.merge(store)
        store.update({name: table[name] for name in table.lacking_in(store)})

    for number, (shard, action, key) in enumerate(steps):
        if action == "sync":
            sync(shards[shard])
        elif action == "wipe":
            store.clear()
        else:
            last[str(key)] = str(number) if action == "put" else None
            shards[shard].put(str(key), PolicyRecord(type_id=1, instance_id=str(key), payload=last[str(key)]))
    for table in shards * 2:
        sync(table)
    assert [{name: record.payload for name, record in table.items()} for table in shards] == [last] * 3


async def test_a_corrupt_cell_costs_that_cell_alone_and_its_incident_is_not_called_clear(tmp_path):
    async with running(tmp_path) as first:
        north, south = first.jam("north"), first.jam("south")
    file = FileStore(tmp_path / "state.sqlite3")
    damaged = bytearray(file.read("cell", ["north"])["north"])
    damaged[-20] ^= 1
    file.write({("cell", "north"): bytes(damaged)})
    async with running(tmp_path) as second:
        assert second.outcomes() == {north.id: None, south.id: None}
        assert second.notifier.unverified == {"north": north}
        assert second.registry.get_sample_value("jamwatch_xapp_state_unreadable_total") == 1


async def test_a_corrupt_file_is_set_aside_and_named(tmp_path):
    (tmp_path / "state.sqlite3").write_bytes(b"not a database" * 100)
    async with running(tmp_path) as shard:
        assert "is corrupt" in shard.state.problem and "state.corrupt" in shard.state.problem
        incident = shard.jam()
        await eventually(shard.state.flush)
    assert (tmp_path / "state.corrupt").read_bytes().startswith(b"not a database")
    async with running(tmp_path) as shard:
        assert shard.outcomes() == {incident.id: None}


def test_a_header_that_is_damaged_into_saying_read_only_does_not_stop_saving(tmp_path):
    damaged = bytearray(SAMPLE.read_bytes())
    damaged[18] = 3  # the version needed to write
    (tmp_path / "state.sqlite3").write_bytes(damaged)
    file = FileStore(tmp_path / "state.sqlite3")
    with pytest.raises(StoreError, match="is corrupt"):
        file.write({("cell", "a"): b"new"})
    file.write({("cell", "a"): b"new"})
    assert file.read("cell", ["a"]) == {"a": b"new"}


def test_an_impossible_time_is_refused(tmp_path):
    file = FileStore(Path(shutil.copy(SAMPLE, tmp_path)))
    [stored] = file.read("incident", file.names("incident")).values()
    fields = msgpack.unpackb(stored)
    fields["incident"]["opened_s"] = -1e307
    with pytest.raises(InputError, match="corrupt: opened_s is -1e"):
        IncidentRecord.decode(msgpack.packb(fields))


def test_a_damaged_index_entry_costs_no_other_record(tmp_path):
    damaged = bytearray(SAMPLE.read_bytes())
    damaged[1435] = 0  # the size of an entry's header
    (tmp_path / "state.sqlite3").write_bytes(damaged)
    file = FileStore(tmp_path / "state.sqlite3")
    assert file.names("incident") == ["north-1700000034000"]
    assert file.names("cell") == ["north"]


async def test_a_full_disk_is_named_and_loses_nothing(tmp_path, monkeypatch):
    connect, most_pages = sqlite3.connect, [3]

    def on_a_small_disk(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute(f"PRAGMA max_page_count = {most_pages[0]}")
        return database

    monkeypatch.setattr(sqlite3, "connect", on_a_small_disk)
    async with running(tmp_path) as shard:
        shard.state.put_policy(20100, "large", " " * 50_000)
        incident = shard.jam()
        assert "disk is full" in await eventually(lambda: shard.state.problem)
        assert shard.registry.get_sample_value("jamwatch_xapp_state_saving") == 0
        most_pages[0] = 10_000
        await eventually(shard.state.flush)
    async with running(tmp_path) as shard:
        assert shard.outcomes() == {incident.id: None} and "large" in shard.policies


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (msgpack.packb({"format_version": 2}), "format version 2, and this release reads version 1"),
        (msgpack.packb({"format_version": 1, "cell": "a"}), "corrupt: incident"),
        (b"\x80\x04N.", "corrupt"),
    ],
)
def test_a_record_that_cannot_be_read_says_why(stored, message):
    with pytest.raises(InputError, match=message):
        IncidentRecord.decode(stored)


def test_saved_arrays_never_hold_python_objects():
    packed = zlib.compress(msgpack.packb({"cells": ['["|O", false]', [1], bytes(8)]}))
    with pytest.raises(InputError, match="corrupt"):
        Baselines(cell="a", saved_s=0, packed_arrays=packed).arrays()


async def test_cells_that_have_been_gone_for_a_week_are_forgotten(tmp_path, monkeypatch):
    async with running(tmp_path) as first:
        first.jam()
    monkeypatch.setattr(restoring, "KEEP_S", 0)
    async with running(tmp_path) as second:
        assert second.detector.cell_names == FileStore(tmp_path / "state.sqlite3").names("cell") == []
        assert list(second.outcomes().values()) == ["unconfirmed"]


async def test_the_stored_sample_opens(tmp_path, monkeypatch):
    shutil.copy(SAMPLE, tmp_path / "state.sqlite3")
    for module in (saved, restoring):
        monkeypatch.setattr(module, "KEEP_S", float("inf"))
    async with running(tmp_path) as shard:
        assert shard.registry.get_sample_value("jamwatch_xapp_state_unreadable_total") == 0
        assert list(shard.policies) == ["endpoint/sample"] and list(shard.state.silences) == ["sample"]
        assert shard.report([55], JAMMED_DB)["jammed"].all()
        shard.recover()
        assert list(shard.outcomes().values()) == ["cleared"]
