"""A gNB that reports both through the RIC and by its own feed."""

from tests.feeds.live.gnbs import JAMMED_DB, states, udp_gnb, ues
from tests.feeds.texts import udp_report
from tests.support.programs import eventually
from xapp_sem.detection import timing
from xapp_sem.detection.source import Rank


async def test_they_give_one_cell_and_one_incident_and_the_ric_stands_in_for_a_lost_feed(ric, cell, monkeypatch):
    monkeypatch.setattr(timing, "LEAST_SILENCE_S", 2.0)
    async with ric.xapp(feeds=["srsran+udp://:0?name=lab"], same_cells={"lab-pci-4": cell.name}) as xapp:
        await xapp.subscribed(1)
        feed, seconds = udp_gnb(xapp), iter(range(10_000))

        async def report(count, **level):
            for second in (next(seconds) for _ in range(count)):
                await feed.send(udp_report(second, *ues(second, count=3, **level)))
                await cell.send(**level)

        await eventually(lambda: report(1) if xapp.intake.coverage.active_sources[0] != Rank.FEED else True)
        await report(30)
        await report(15, snr_db=JAMMED_DB)
        [incident] = await eventually(xapp.incidents)
        assert (incident.cell, incident.total_ues, list(states(xapp))) == (cell.name, 3, [cell.name])

        # The RIC's reports have no baseline in mid-jam, so they must not end the incident.
        await eventually(lambda: xapp.feeds[0].state == "lost" and not xapp.notifier.has_telemetry(cell.name))
        await cell.report(xapp, 30, JAMMED_DB)
        assert states(xapp) == {cell.name: "jammed"}

        await report(20)
        await eventually(lambda: xapp.incidents()[0].outcome == "cleared")
        await eventually(lambda: xapp.intake.coverage.active_sources[0] == Rank.RIC)
        decided = xapp.monitor.reports
        await cell.report(xapp, 20)
        assert (xapp.monitor.reports - decided, len(xapp.incidents())) == (40, 1)


async def test_without_that_setting_they_are_two_cells(ric, cell):
    async with ric.xapp(feeds=["srsran+udp://:0?name=lab"]) as xapp:
        await xapp.subscribed(1)
        for second in range(20):
            await udp_gnb(xapp).send(udp_report(second, *ues(second)))
        await cell.report(xapp, 20)
        await eventually(lambda: states(xapp) == {cell.name: "clear", "lab-pci-4": "clear"})
