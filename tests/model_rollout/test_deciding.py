"""A loaded model in the xApp: shadow, deciding, and each reason for which SEM takes over."""

import numpy as np

from jamwatch.learned.features import FeatureSet
from jamwatch.learned.model import LearnedModel
from jamwatch.learned.runner import ModelRunner
from jamwatch.logs.log import Log
from jamwatch.sem.live import detect_log
from tests.support.bursts import burst_log
from tests.support.models import threshold_model
from tests.support.programs import eventually
from tests.support.rmr import soon, until

FLAGS_ALL, FLAGS_NONE = 99, -99


async def test_a_shadow_changes_nothing_until_it_is_promoted_and_deleting_gives_the_cell_back(site, server):
    model = server.add(threshold_model(FLAGS_ALL))
    await site.put(model, "shadow", "model", revision=1)
    await site.reaches("running", key="shadow_model")
    assert not (await site.report(20))["jammed"].any() and not site.xapp.incidents()
    view = await site.view(key="shadow_model")
    assert (view["reports"], view["only_model_flagged"], view["agreed"], view["left_to_sem"]) == (38, 38, 0, 2)

    await site.put(model, "deciding", "model", revision=2)
    decisions = await site.report(10)
    assert decisions["jammed"].all() and not decisions["sem_jammed"].any() and len(site.xapp.incidents()) == 1
    assert await site.view(key="shadow_model") is None and server.asked == [model]
    assert (await site.metrics())["model_reports_total{deciding}{only_model_flagged}"] == 20

    await site.delete("model")
    assert not (await site.report(5))["jammed"].any() and await site.view() is None
    assert not site.xapp.models.runs


async def test_each_cell_has_its_own_model_and_sem_runs_beside_it(site, server):
    await site.put(server.add(threshold_model(FLAGS_NONE)))
    await site.put(server.add(threshold_model(FLAGS_ALL)), name="narrow", scope={"cells": [site.cells[1].name]})
    await site.put(server.add(threshold_model(20)), "shadow")
    for cell, key in [(0, "model"), (1, "model"), (0, "shadow_model")]:
        await site.reaches("running", cell, key)

    assert (await site.report(20, cell=1))["jammed"][2:].all()
    await site.report(20)
    decisions = await site.report(10, 5)

    assert not decisions["jammed"].any() and decisions["sem_jammed"][-1]
    assert (await site.view())["only_sem_flagged"] == decisions["sem_jammed"].sum()
    assert (await site.view(key="shadow_model"))["only_sem_flagged"] == 0
    assert (await site.view(1, "shadow_model"))["agreed"] == 38


async def test_a_model_that_misses_what_sem_sees_says_so_for_five_minutes(site, server, logs):
    await site.put(server.add(threshold_model(FLAGS_NONE)))
    await site.reaches("running")
    await site.report(20)
    await site.report(2, 5)
    await site.report(20)
    assert not (await site.view())["overruled_sem"]

    await site.report(20, 5)
    assert (await site.view())["overruled_sem"] and not (await site.view(1))["overruled_sem"]
    assert site.cells[0].name in (await eventually(site.problems))["deciding model: overruled SEM"]
    assert (await site.metrics())["model_overruled_cells"] == 1
    assert [line["cells"] for line in logs if line["event"] == "model overruled SEM"] == [[site.cells[0].name]]

    await site.report(280)
    assert (await site.view())["overruled_sem"]
    await site.report(40)
    assert not (await site.view())["overruled_sem"]


async def test_a_cell_that_connects_later_gets_the_model(site, server):
    await site.put(server.add(threshold_model(FLAGS_ALL)))
    await site.reaches("running")
    site.cells.append(await site.ric.add_cell("lossless"))
    await soon(site.xapp.subscribed(3))
    assert (await site.report(5, cell=2))["jammed"][2:].all() and len(server.asked) == 1


async def test_a_cell_that_lacks_a_channel_goes_to_sem_and_the_other_keeps_the_model(site, server, logs):
    await site.put(server.add(threshold_model(FLAGS_NONE)))
    await site.reaches("running")

    assert await site.sem_detects(0, rsrp_mean=np.nan)
    assert "rsrp_mean is not reported" in await site.says("missing_channels", logs)
    assert not await site.sem_detects(1) and (await site.view(1))["state"] == "running"


async def test_input_unlike_the_training_data_goes_to_sem_for_as_long_as_it_lasts(site, server, logs):
    await site.put(server.add(threshold_model(FLAGS_NONE)))
    await site.reaches("running")

    assert await site.sem_detects(rsrp_mean=-110)
    assert "rsrp_mean is outside -90 to -70" in await site.says("unlike_training", logs)

    await site.report(100)
    assert (await site.view())["state"] == "running"


async def test_one_ue_unlike_the_training_data_is_left_to_sem_also_while_it_is_jammed(site, server):
    await site.put(server.add(threshold_model(FLAGS_NONE)))
    await site.reaches("running")
    rsrp_dbm = np.array([-80] * 7 + [-110])

    await site.report(20, ues=8, rsrp_mean=rsrp_dbm)
    last = (await site.report(10, 5, ues=8, rsrp_mean=rsrp_dbm))[-8:]

    assert last["sem_jammed"].all() and last["jammed"].tolist() == [0] * 7 + [1]
    assert (await site.view())["state"] == "running"


async def test_a_model_that_fails_on_a_batch_loses_no_report(site, server, logs):
    await site.put(server.add(threshold_model(FLAGS_NONE, only_batch=2)))
    await site.reaches("running")

    assert await site.sem_detects(ues=3)
    assert "failed to run" in await site.says("run_error", logs)
    assert site.xapp.monitor.reports == 90 and not site.xapp.intake.dropped.total()


async def test_a_model_that_is_too_slow_gives_way_within_a_batch_and_loses_no_report(site_with, server, logs):
    async with site_with(lossless=False, model_max_delay_s=0.05, model_rest_s=3600) as site:
        await site.put(server.add(threshold_model(FLAGS_NONE, ballast=100)))
        await site.reaches("running")
        await site.report(2, cell=1, ues=1)  # The first is not judged.
        before = site.xapp.monitor.reports
        for _ in range(20):
            await site.cells[1].send(ues=100, rsrp_mean=-80)
        await until(lambda: site.xapp.monitor.reports == before + 2000)

        assert "reports waited over 0.05 s" in await site.says("overload", logs)
        assert (await site.view(1))["left_to_sem"] >= 1000 and await site.sem_detects(0)
        assert not site.xapp.intake.dropped["overload"]


async def test_a_shadow_gives_way_first_and_each_comes_back_after_its_rest(site_with, server, logs):
    async with site_with(lossless=False, model_max_delay_s=60, model_rest_s=0.1) as site:
        await site.put(server.add(threshold_model(FLAGS_ALL)))
        await site.put(server.add(threshold_model(20)), "shadow")
        await site.reaches("running"), await site.reaches("running", key="shadow_model")
        take, waited_s, dropped = site.xapp.ric.indications.take, 0, {}

        def take_late(batch):
            batch.arrival_s, batch.dropped = batch.arrival_s - waited_s, dropped
            take(batch)

        async def reasons_are(*reasons):
            await site.report(1)
            return reasons == ((await site.view())["reason"], (await site.view(key="shadow_model"))["reason"])

        site.xapp.ric.indications.take, waited_s = take_late, 31
        await eventually(lambda: reasons_are(None, "overload"))
        await site.says("overload", logs, "shadow")
        waited_s, dropped = 0, {site.cells[1].name: 1}
        await eventually(lambda: reasons_are("overload", "overload"))
        dropped = {}
        await eventually(lambda: reasons_are(None, None))
        assert (await site.report(3))["jammed"][-1]


async def test_features_and_flags_equal_those_offline(site, server, library, monkeypatch):
    library("lightgbm")
    from rapp_optimizer.learned.corpus import corpus_of
    from tests.support.training import train_model

    content = train_model({str(seed): burst_log(seed, drop_db=2, noise_db=1) for seed in range(2)}, "lightgbm")
    three = burst_log(7, bursts=2, drop_db=2, noise_db=1, cells=("a", "b", "c"))
    log = Log(three.time_s, 0 * three.cell, three.cell.astype(np.int64), three.values, three.label, ["a"], list("abc"))
    features = corpus_of({"unseen": log}).features
    flags = ModelRunner(LearnedModel(content)).step(log.time_s, log.cell, log.ue, log.values)
    sem_flags = detect_log(log).decisions["jammed"]
    await site.put(server.add(content))
    await site.reaches("running")

    served, of, node = [], FeatureSet.of, site.cells[0].node

    def noting(self, windows):
        served.append((made := of(self, windows)).copy())
        return made

    monkeypatch.setattr(FeatureSet, "of", noting)
    for second, rows in enumerate(np.arange(len(log)).reshape(-1, 3)):
        await node.report(log.time_s[rows[0]], node.ue_keys(log.ue[rows]), log.values[rows])
        if second % 17 == 0 or rows[-1] == len(log) - 1:
            await until(lambda: site.xapp.monitor.reports > rows[-1])  # noqa: B023

    np.testing.assert_array_equal(np.concatenate(served)[:, 0], features)
    np.testing.assert_array_equal(site.decisions["jammed"], np.where(flags < 0, sem_flags, flags))
    np.testing.assert_array_equal(site.decisions["sem_jammed"], sem_flags)
    assert (flags >= 0).mean() > 0.95 and (flags != sem_flags).mean() > 0.02 and 0.1 < (flags == 1).mean() < 0.4
