import asyncio

import numpy as np
import pytest

from e2_sim.node.player import FLAT_OUT, Player
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.logs.log import Log


class ListeningNode:
    def __init__(self, name, heard):
        self.name, self.heard, self.subscribed = name, heard, asyncio.Event()
        self.subscribed.set()

    def ue_keys(self, ue_index):
        return ue_index

    async def report(self, time_s, ue, values):
        self.heard.append((time_s, self.name, ue.tolist()))


def player_of(rows, **options):
    """Rows are of a time, a cell and a UE."""
    time_s, cell, ue = np.array(rows).T
    values, label = np.zeros((len(rows), CHANNEL_COUNT)), np.zeros(len(rows), np.int8)
    log, heard = Log(time_s.astype(float), cell.astype(np.int32), ue, values, label, ["a", "b"], []), []
    nodes = [ListeningNode(name, heard) for name in log.cell_names]
    return Player(log, nodes, **options), nodes, heard


async def test_each_cell_gets_one_report_per_time_in_time_order():
    player, _, heard = player_of([(11, 0, 1), (10, 1, 7), (10, 0, 2), (10, 1, 7), (10, 0, 1)])
    await player.play(FLAT_OUT)
    assert heard == [(10, "a", [2, 1]), (10, "b", [7, 7]), (11, "a", [1])]


async def test_a_loop_runs_its_stamps_on_and_can_be_played_in_pieces():
    player, _, heard = player_of([(10, 0, 1), (12, 0, 2), (14, 0, 3)], loop=True)
    player.start_at(100)
    await player.play(FLAT_OUT, for_s=5)
    assert len(heard) == 3
    await player.play(FLAT_OUT, for_s=6)
    assert [(time_s, ue) for time_s, _, [ue] in heard] == [(100, 1), (102, 2), (104, 3), (106, 1), (108, 2), (110, 3)]


async def test_flat_out_waits_for_a_subscriber_and_a_pace_does_not():
    (flat, nodes, heard), (paced, unheeded, sent) = (player_of([(1, 0, 1), (2, 1, 1)]) for _ in range(2))
    nodes[1].subscribed.clear()
    unheeded[1].subscribed.clear()
    playing = asyncio.create_task(flat.play(FLAT_OUT))
    await paced.play(100)
    assert (len(heard), len(sent)) == (1, 2)
    nodes[1].subscribed.set()
    await playing
    assert len(heard) == 2


async def test_speed_divides_the_logs_time(monkeypatch):
    now_s = [50.0]

    async def sleep(delay_s):
        now_s[0] += delay_s

    player, _, _ = player_of([(10, 0, 1), (12, 0, 1), (30, 0, 1)])
    with monkeypatch.context() as patch:
        patch.setattr(asyncio, "sleep", sleep)
        patch.setattr(asyncio.get_running_loop(), "time", lambda: now_s[0])
        await player.play(4)
    assert now_s[0] == pytest.approx(55)
