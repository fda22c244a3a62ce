"""The gRPC streams carry what was decided, show their gaps, and wait for nobody."""

from contextlib import asynccontextmanager

import grpc
import numpy as np
import pytest

from jamwatch.api import xapp_pb2, xapp_pb2_grpc
from jamwatch.api.conversions import batch_from_message, incident_from_message
from jamwatch.errors import InputError
from tests.support.rmr import soon, until
from tests.support.xapp import JAMMED_DB
from xapp_sem.api import streams


@asynccontextmanager
async def stream(xapp, name):
    # Without this, the client's library would go on reading into a growing buffer of its own.
    async with grpc.aio.insecure_channel(f"127.0.0.1:{xapp.grpc_port}", [("grpc.http2.bdp_probe", 0)]) as channel:
        method = getattr(xapp_pb2_grpc.DetectionStub(channel), f"Stream{name}")
        metadata = [("authorization", f"Bearer {xapp.tokens.read}")]
        call = method(getattr(xapp_pb2, f"Stream{name}Request")(), metadata=metadata)
        await soon(call.initial_metadata())
        yield call


async def batches_until(call, last_row):
    batches = []
    while not batches or batches[-1].first_row + len(batches[-1]) < last_row:
        batches.append(batch_from_message(await soon(call.read())))
    return batches


async def test_the_stream_has_every_report_with_its_decision_and_policy(cell, xapp):
    await cell.report(xapp, 20)
    decided = []
    xapp.monitor.batch_listeners.append(lambda *batch: decided.append(batch))
    async with stream(xapp, "Reports") as call:
        await cell.report(xapp, 5)
        xapp.policies.put(20100, "p", {"revision": 4}, "endpoint")
        await cell.report(xapp, 10, JAMMED_DB)
        batches = await batches_until(call, 70)

    assert (batches[0].first_row, batches[0].run_id, batches[0].cell_names) == (40, xapp.run_id, [cell.name])
    for column, expected in zip(("time_s", "cell", "ue", "values"), zip(*decided, strict=True), strict=False):
        np.testing.assert_equal(np.concatenate([getattr(each, column) for each in batches]), np.concatenate(expected))
    for field in batches[0].decisions.dtype.names:
        np.testing.assert_equal(
            np.concatenate([each.decisions[field] for each in batches]),
            np.concatenate([each[4][field] for each in decided]),
        )
    assert [each.policy_revisions[index] for each in batches for index in each.cell] == [0] * 10 + [4] * 20


async def test_a_late_reader_gets_the_open_incident_and_then_its_end(cell, xapp):
    await cell.report(xapp, 20)
    await cell.report(xapp, 10, JAMMED_DB)
    async with stream(xapp, "Incidents") as call:
        assert [incident_from_message(await soon(call.read()))] == xapp.incidents()
        await cell.report(xapp, 15)
        ended = incident_from_message(await soon(call.read()))
    assert ([ended], ended.outcome) == (xapp.incidents(), "cleared")


async def test_a_stalled_reader_loses_counted_rows_and_nobody_else_loses_any(cell, xapp, monkeypatch):
    monkeypatch.setattr(streams, "MAX_WAITING_ROWS", 5000)
    async with stream(xapp, "Reports") as stalled, stream(xapp, "Reports") as healthy:
        sent = healthy_rows = 0
        while not xapp.streams.dropped_reports:
            await cell.send(ues=2000)
            sent += 2000
            healthy_rows += sum(map(len, await batches_until(healthy, sent)))
        assert healthy_rows == sent == xapp.monitor.reports

        assert sum(map(len, await batches_until(stalled, sent))) == sent - xapp.streams.dropped_reports
    await until(lambda: xapp.streams.readers == 0)


async def test_readers_past_the_limit_are_refused(xapp, monkeypatch):
    monkeypatch.setattr(streams, "MAX_READERS", 1)
    async with stream(xapp, "Reports"), stream(xapp, "Incidents") as refused:
        assert await soon(refused.code()) == grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.mark.parametrize("fields", [{"cell": bytes(3)}, {"cell": bytes(4)}, {"cell": bytes(4), "cells": ["a"]}])
def test_an_inconsistent_batch_is_refused(fields):
    with pytest.raises(InputError, match="report batch"):
        batch_from_message(xapp_pb2.ReportBatch(time_s=bytes(8), **fields))
