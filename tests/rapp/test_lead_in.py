"""What a search reads before a label."""

from jamwatch.sem.live import detect_log
from rapp_optimizer.data.library import Selection
from tests.support.network import JAM_S, LAP_S, Network
from tests.support.rapp import T0


async def test_a_lead_in_that_would_begin_in_an_earlier_jam_begins_after_it(tmp_path):
    async with Network(tmp_path, cells=1) as network:
        await network.play(4 * LAP_S)
        await network.api.until("/incidents", lambda found: len(found) == 4 and found[0]["closed_s"])
        start_s, end_s = (T0 + 3 * LAP_S + each for each in JAM_S)
        label = {"start_s": start_s, "end_s": end_s, "label": "jammed", "cell": network.cells[0]}
        await network.api.post("/labels", label)
        [log] = network.rapp.parts.library.labelled_logs(Selection()).values()
    assert T0 + JAM_S[1] <= log.time_s.min() < T0 + LAP_S
    assert detect_log(log).decisions["jammed"][log.label == 1].all()
