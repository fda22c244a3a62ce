"""A simulated stock OAI gNB, through the stand-in RIC, to a page."""

from dataclasses import replace

import numpy as np

from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.scenario import download
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.oran.mac.rates import CHANNELS
from jamwatch.sem.live.offline import detect_log
from jamwatch_cli.embedded.wiring import simulator, xapp_for
from jamwatch_cli.embedded.witness import Witness
from tests.support.programs import eventually
from tests.support.saving import webhook

UES = 3
LOG = generate(replace(SCENARIOS["demo"], duration_s=60, traffic=(download(8),)))
COLUMNS = [CHANNEL_INDEX[name] for name in CHANNELS]


async def test_a_jam_opens_one_incident_and_pages_with_the_decisions_of_detect(tmp_path):
    batches = []
    async with (
        webhook() as inbox,
        simulator(LOG, stack="oai") as sim,
        xapp_for(sim, tmp_path, webhook_url=inbox.url) as xapp,
    ):
        xapp.monitor.batch_listeners.append(lambda time_s, cell, ue, values, decisions: batches.append(values))
        witness = Witness(xapp, len(LOG))
        await xapp.subscribed(1)
        await sim.play()
        await witness.reach(len(LOG))
        await eventually(lambda: "incident.closed" in inbox.events())

    assert inbox.events() == ["incident.opened", "incident.closed"] and sim.nodes[0].stop_reason is None
    received = np.concatenate(batches)
    # A UE's first report has no rates, and the counters hold whole bytes.
    later, sent = received[UES:, COLUMNS], LOG.values[UES:, COLUMNS]
    assert np.isnan(later).mean() < 0.05
    np.testing.assert_allclose(later, np.where(np.isnan(later), np.nan, sent), atol=0.01)

    offline = detect_log(replace(LOG, values=received))
    assert offline.decisions.tobytes() == witness.decisions.tobytes()
    [incident], burst_s = offline.incidents, LOG.time_s[LOG.label == 1]
    assert incident == replace(witness.incidents[-1], cell=incident.cell)
    assert burst_s[0] < incident.opened_s < burst_s[-1] < incident.closed_s
