"""Taking a page of several cells through the rApp."""

import numpy as np

from jamwatch.logs.channels import CHANNEL_INDEX
from tests.support.network import LAP_S, Network, lap_log
from tests.support.rapp import uplink_snr


def log_with_ends(*ends_s):
    """The first cell is jammed a second before the others, so it is the one that is paged for."""
    log = lap_log(len(ends_s))
    by_cell = [uplink_snr(LAP_S, [(20 + (cell > 0), end_s)])[0] for cell, end_s in enumerate(ends_s)]
    log.values[:, CHANNEL_INDEX["ul_snr"]] = np.transpose(by_cell).ravel()
    return log


async def takers(network, expected):
    def agree(incidents):
        return [each["acknowledged_by"] for each in incidents if each["closed_s"] is None] == expected

    await network.api.until("/incidents", agree)


async def test_a_cell_that_outlasts_the_others_has_to_be_taken_again(tmp_path):
    async with Network(tmp_path, log=log_with_ends(40, 40, 100)) as network:
        await network.play(35)
        incidents = await network.api.until("/incidents", lambda found: found[2:])
        await network.api.post(f"/incidents/{incidents[0]['id']}/acknowledge", {"author": "ana"})
        await takers(network, ["ana"] * 3)
        await network.play(50)
        await takers(network, [None])


async def test_a_page_is_taken_by_its_first_incident_after_that_has_ended(tmp_path):
    async with Network(tmp_path, log=log_with_ends(40, 100, 100)) as network:
        await network.play(60)
        await takers(network, [None] * 2)
        (first,) = [each for each in await network.api.until("/incidents", lambda found: found[2:]) if each["closed_s"]]
        await network.api.until("/cells", lambda cells: sum(cell["state"] == "jammed" for cell in cells) == 2)
        await network.api.post(f"/incidents/{first['id']}/acknowledge", {"author": "ana"})
        await takers(network, ["ana"] * 2)
