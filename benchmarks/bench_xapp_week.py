"""A simulated week of one cell, at 1 Hz, through the RMR socket of an xApp that saves, is scraped and streams.

Header stamps give the time, so the week passes as fast as it can be sent. Each UE is replaced, under a new id and at
a new distance, every 2 to 30 minutes. Every hour has a jam, and every day has the same 24 strengths.
"""

import asyncio
import socket
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.figures import Figure
from benchmarks.xapp_load.rig import AUTHORIZATION, rig
from benchmarks.xapp_load.traffic import NAMES, paper_values
from jamwatch.api import xapp_pb2, xapp_pb2_grpc
from jamwatch.api.conversions import batch_from_message
from jamwatch.oran.e2ap import IndicationIds
from jamwatch.oran.kpm import IndicationEncoder, UeKind, ue_key
from jamwatch.oran.rmr import Message, MessageType
from jamwatch.oran.rmr.frames import encode_frame
from jamwatch.service.lifecycle import background
from tests.support.programs import eventually

DAYS, DAY_S, HOUR_S = 7, 86_400, 3600
START_S = 20_000 * DAY_S
STAYS_S = np.array([127, 251, 419, 613, 877, 1201, 1499, 1801])  # one for each of the cell's UEs
JAM_START_S, JAM_END_S = 600, 660
JAMS_DB = np.linspace(8, 31, 24)
_HOURS_AHEAD = 3  # Sent flat out, the week would overrun the stream's reader.


@dataclass
class Tally:
    """What the streams said. `reports` counts by day, by whether the jammer was on, and by the decision."""

    reports: np.ndarray = field(default_factory=lambda: np.zeros((DAYS, 2, 2), np.int64))
    opened_s: dict[str, float] = field(default_factory=dict)

    async def has_read(self, hours: int) -> None:
        await eventually(lambda: self.reports.sum() >= hours * HOUR_S * len(STAYS_S))

    def f1(self, day: int) -> float:
        (_, false), (missed, found) = self.reports[day]
        return float(2 * found / (2 * found + false + missed))

    def jams_caught(self, day: int) -> int:
        hours = {time_s // HOUR_S for time_s in self.opened_s.values() if _is_jammed(time_s)}
        return sum(hour // 24 == day for hour in hours)


def measure() -> list[Figure]:
    return asyncio.run(_measure())


async def _measure() -> list[Figure]:
    tally, resident_mib = Tally(), np.zeros(24 * DAYS)
    async with rig(1) as load, load.xapp(clock="header", lossless=True) as xapp:
        traffic = await xapp.traffic(len(STAYS_S))
        async with xapp.grpc() as stub, background(_count_reports(stub, tally), _note_incidents(stub, tally)):
            await xapp.readers(2)
            with socket.create_connection(("127.0.0.1", traffic.port)) as connection:
                for hour in range(24 * DAYS):
                    await asyncio.to_thread(_send_hour, connection, hour, *traffic.nodes[0])
                    resident_mib[hour] = (await xapp.metrics())["process_resident_memory_bytes"] / 2**20
                    await tally.has_read(hour - _HOURS_AHEAD)
                await tally.has_read(24 * DAYS)
            last = await xapp.metrics()

    assert last["state_saving"] and last["reports_total"] == DAYS * DAY_S * len(STAYS_S)
    # Buffers that come and go move it by some 10 MiB from hour to hour, hence the medians and the 5% margin.
    first_mib, *_, last_mib = np.median(resident_mib.reshape(DAYS, 24), axis=1).tolist()
    false_incidents = sum(not _is_jammed(time_s) for time_s in tally.opened_s.values())
    return [
        Figure("week: UEs that came and went", int((DAYS * DAY_S // STAYS_S).sum()), "", True),
        Figure("week: median memory on day 7", last_mib, "MiB", False, 0.95, "day 1", first_mib),
        Figure("week: F1 on day 7", tally.f1(DAYS - 1), "", True, 0.98, "day 1", tally.f1(0)),
        Figure(
            "week: jams of 24 caught on day 7", tally.jams_caught(DAYS - 1), "", True, 1, "day 1", tally.jams_caught(0)
        ),
        Figure("week: false incidents", false_incidents, "", False, 0),
        Figure("week: reports refused", last["refused_reports_total"], "", False, 0),
        Figure("week: reports that the stream lost", last["stream_dropped_reports_total"], "", False, 0),
    ]


def _is_jammed(time_s: Any) -> Any:
    return (time_s % HOUR_S >= JAM_START_S) & (time_s % HOUR_S < JAM_END_S)


def _send_hour(connection: socket.socket, hour: int, node: str, e2_id: int) -> None:
    time_s = hour * HOUR_S + np.arange(HOUR_S)[:, None]
    ue = 1 + time_s // STAYS_S * len(STAYS_S) + np.arange(len(STAYS_S))
    loss_db = ue * 7919 % 16  # It follows from the id, so a UE keeps it into the next hour.
    snr_db = 34 - loss_db - JAMS_DB[hour % 24] * _is_jammed(time_s)
    values = paper_values((-80 - loss_db).ravel(), snr_db.ravel(), np.random.default_rng(hour))
    encoder, ids = IndicationEncoder(NAMES, integers=["RSRP.Count"]), IndicationIds(123, e2_id, 2, 1)
    seconds = zip(time_s[:, 0].tolist(), ue_key(UeKind.GNB, ue), values.reshape(*ue.shape, -1), strict=True)
    pdus = (pdu for second, keys, rows in seconds for pdu in encoder.encode(ids, START_S + second, keys, rows))
    connection.sendall(b"".join(encode_frame(Message(MessageType.RIC_INDICATION, pdu, e2_id, node)) for pdu in pdus))


async def _count_reports(stub: xapp_pb2_grpc.DetectionStub, tally: Tally) -> None:
    async for message in stub.StreamReports(xapp_pb2.StreamReportsRequest(), metadata=AUTHORIZATION):
        batch = batch_from_message(message)
        time_s = (batch.time_s - START_S).round().astype(np.int64)
        np.add.at(tally.reports, (time_s // DAY_S, _is_jammed(time_s).view(np.int8), batch.decisions["jammed"]), 1)


async def _note_incidents(stub: xapp_pb2_grpc.DetectionStub, tally: Tally) -> None:
    async for incident in stub.StreamIncidents(xapp_pb2.StreamIncidentsRequest(), metadata=AUTHORIZATION):
        tally.opened_s[incident.id] = incident.opened_s - START_S
