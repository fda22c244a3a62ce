import pytest

from tests.support.network import Network
from tests.support.rapp import running_rapp


@pytest.mark.parametrize("has_seen_the_first", [True, False], ids=["higher revision", "same revision"])
async def test_the_rapp_that_pushed_last_keeps_the_policy_and_the_other_says_so(tmp_path, has_seen_the_first):
    async with Network(tmp_path, cells=1) as network:
        same = network.rapp.settings.model_dump(include={"xapp_urls", "xapp_grpc", "mediator_url", "push_again_s"})
        proposal = {"parameters": {"z_threshold": 5}, "approve": True}
        if not has_seen_the_first:
            async with running_rapp(tmp_path / "second") as cut_off:
                await cut_off.api.post("/rollouts", proposal)
        await network.confirmed("/rollouts", {"parameters": {"z_threshold": 4}, "approve": True})
        async with running_rapp(tmp_path / "second", **same) as second:
            if has_seen_the_first:
                await second.api.until("/cells", bool)
                await second.api.post("/rollouts", proposal)
            await second.api.reaches("/rollouts/1", "done")
            first = await network.api.until("/rollouts/1", lambda rollout: "another rApp" in str(rollout))
            assert first["state"] == "pushing"
            await network.api.until("/status", lambda status: "another rApp" in str(status["problems"]))

            await network.confirmed("/rollback")
            (held,) = network.xapps[0].policies.held.values()
            assert held.parameters.z_threshold == 5 and network.xapps[0].policies.updates["applied"] == 2
