"""Saved state. The first byte picks the layer, so that mutations also get past the checksum to the kernels."""

import asyncio
import tempfile
import zlib
from functools import cache
from pathlib import Path

import msgpack
import structlog

from tests.support.saving import CLEAN_DB, JAMMED_DB, START_S, Settings, Shard
from xapp_sem.notify.notices import message_of
from xapp_sem.state.records import Baselines, IncidentRecord, Notice, Outage, PolicyRecord, Silence
from xapp_sem.state.stores import FileStore, StoreError

SAMPLE = Path(__file__).parents[1] / "samples" / "state-v1.sqlite3"
KINDS = (Baselines, IncidentRecord, Notice, Outage, PolicyRecord, Silence)
PACKED_ARRAYS, ARRAY_BYTES, WHOLE_FILE = range(len(KINDS), len(KINDS) + 3)
IN_MEMORY = Settings(save_state=False, alarm_url=None)

structlog.configure(logger_factory=structlog.ReturnLoggerFactory())


@cache
def _jammed_cell():
    shard = Shard(IN_MEMORY)
    shard.jam()
    return msgpack.unpackb(zlib.decompress(Baselines.of("north", 0, shard.detector.snapshot_cell(0)).packed_arrays))


def seeds():
    with tempfile.TemporaryDirectory() as folder:
        store = _store_of(SAMPLE.read_bytes(), folder)
        stored = [store.read(kind.group, store.names(kind.group)) for kind in KINDS]
    cell_bytes = bytes([ARRAY_BYTES]) + b"".join(data for _, _, data in _jammed_cell().values())
    return [
        *(bytes([layer]) + record for layer, records in enumerate(stored) for record in records.values()),
        bytes([PACKED_ARRAYS]) + msgpack.packb(_jammed_cell()),
        *[cell_bytes] * 6,
        bytes([WHOLE_FILE]) + SAMPLE.read_bytes(),
    ]


def check(data):
    layer, content = sum(data[:1]) % (WHOLE_FILE + 1), data[1:]
    if layer == WHOLE_FILE:
        _read_file(content)
    elif layer == PACKED_ARRAYS:
        _use(Baselines(cell="north", saved_s=0, packed_arrays=zlib.compress(content)))
    elif layer == ARRAY_BYTES:
        arrays = {}
        for name, (description, shape, good) in _jammed_cell().items():
            arrays[name] = description, shape, content[: len(good)].ljust(len(good), b"\0")
            content = content[len(good) :]
        _use(Baselines(cell="north", saved_s=0, packed_arrays=zlib.compress(msgpack.packb(arrays))))
    else:
        _use(KINDS[layer].decode(content))


def _store_of(content, folder):
    path = Path(folder, "state.sqlite3")
    path.write_bytes(content)
    return FileStore(path)


def _read_file(content):
    with tempfile.TemporaryDirectory() as folder:
        store = _store_of(content, folder)
        try:
            for kind in KINDS:
                store.read(kind.group, store.names(kind.group))
            store.write({("cell", "north"): b"new", ("outage", "south"): None})
        except StoreError as error:
            # Whatever the damage was, saving must work again.
            assert "is corrupt" in str(error)
            store.write({("cell", "north"): b"new"})


def _use(record):
    """What is accepted must be safe to save again and to run on."""
    assert type(record).decode(record.encode()) == record
    shard = Shard(IN_MEMORY)
    if isinstance(record, Notice):
        message_of(record, {}, "jamwatch", "http://127.0.0.1").model_dump_json()
    elif isinstance(record, IncidentRecord):
        shard.state.incidents.put(record.incident.id, record)
        asyncio.run(_resume(shard))
    elif isinstance(record, Baselines):
        shard.detector.restore_cell("north", record.arrays())
        asyncio.run(_resume(shard))
        shard.detector.status()
        shard.report([51, 52], JAMMED_DB)
        shard.report([53, 54, 70], CLEAN_DB)
        shard.detector.tick(START_S + 5000)
        shard.detector.status()
        shard.detector.restore_cell("north", shard.detector.snapshot_cell(0))
    for saved in shard.state.incidents.values():
        IncidentRecord.decode(saved.encode())


async def _resume(shard):
    async with shard.state, shard.notifier:
        pass
