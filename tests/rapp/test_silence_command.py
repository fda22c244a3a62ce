"""`jamwatch rapp silence` on a machine whose clock differs from the rApp's."""

from rapp_optimizer.client import RappClient
from tests.support.rapp import T0, commands_for, running_rapp


async def test_a_silence_with_no_start_runs_from_the_rapps_now(tmp_path, monkeypatch):
    monkeypatch.setattr(RappClient, "get", lambda *_: {"now_s": T0})
    monkeypatch.setattr(RappClient, "post", lambda _client, _path, body: body | {"id": "a"})
    async with running_rapp(tmp_path) as rapp:
        shown = await commands_for(rapp)("silence --all --for 1h --reason trial")
    assert shown.split()[8:11] == ["running", "2025-06-15T15:06:40Z", "2025-06-15T16:06:40Z"]
