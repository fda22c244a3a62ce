"""What a search reads: each labelled report once, with a lead-in, and an even sample of what does not fit."""

import random
from collections import Counter

import numpy as np
import pytest

from jamwatch.logs.log import UNKNOWN
from jamwatch.sem.live import detect_log
from rapp_optimizer.data.labelled_logs import LabelledLogs
from rapp_optimizer.data.labels import LabelDraft
from rapp_optimizer.data.library import Selection
from rapp_optimizer.data.sampling import Sample
from tests.support.network import JAM_S, LAP_S, Network
from tests.support.programs import eventually
from tests.support.rapp import T0, commands_for, log_csv, record, running_rapp


def gathered(rapp, sample=None, **selection):
    logs = LabelledLogs(rapp.parts.database, rapp.parts.library)
    return [each.log for each in logs.gather(Selection(**selection), sample or Sample(10**7))]


def add_labels(rapp, labels):
    rapp.parts.labels.add(
        [LabelDraft(start_s=T0 + start, end_s=T0 + end, label=label, cell=cell) for start, end, label, cell in labels]
    )


def labelled_reports(logs):
    return sorted(
        (log.cell_names[log.cell[row]], log.time_s[row], log.label[row])
        for log in logs
        for row in np.flatnonzero(log.label != UNKNOWN)
    )


@pytest.mark.parametrize("seed", range(2))
async def test_any_labels_are_read_once_cell_by_cell_and_coverage_agrees_after_each_change(tmp_path, seed):
    rng = random.Random(seed)

    def some_label():
        start_s, length_s = rng.randrange(400, 12_000), rng.choice([10, 60, 400, 5000])
        value = rng.choice(["clean", "jammed", "unknown"] if length_s < 5000 else ["clean"])
        return start_s, start_s + length_s, value, rng.choice(["a", "b", None])

    async with running_rapp(tmp_path) as rapp:
        record(rapp, 0, 6000, "abc")
        add_labels(rapp, [some_label() for _ in range(10)])
        for change in (
            lambda: record(rapp, 6000, 7000, "abc"),
            lambda: add_labels(rapp, [some_label(), (500, 9000, "unknown", "c")]),
            lambda: rapp.parts.labelling.withdraw(rng.randint(1, 10), "someone"),
        ):
            await rapp.api.until("/coverage", lambda found: not found["still_counting"])
            change()
            logs, expected = gathered(rapp), labelled_reports([rapp.parts.library.load(None)])
            assert labelled_reports(logs) == expected
            for log in logs:
                assert len(log.cell_names) == 1 and log.time_s[log.label != UNKNOWN][0] - log.time_s[0] >= 299
            coverage = await rapp.api.until("/coverage", lambda found: not found["still_counting"])
            values = Counter(value for *_, value in expected)
            assert (coverage["jammed_reports"], coverage["clean_reports"]) == (values[1], values[0])
            assert coverage["clean_hours"] == pytest.approx(values[0] / 3600)
        assert labelled_reports(gathered(rapp, cells=["b"])) == [each for each in expected if each[0] == "b"]


async def test_a_label_of_years_is_cut_by_the_recorded_hours_and_never_in_a_jam(tmp_path):
    on_the_hour = 3600 - T0 % 3600 + 3600
    async with running_rapp(tmp_path) as rapp:
        record(rapp, 0, 4 * 3600)
        add_labels(rapp, [(-T0, 10**8, "clean", "a"), (on_the_hour - 20, on_the_hour + 20, "jammed", "a")])
        logs = gathered(rapp)
    assert len(logs) == 5 and max(map(len, logs)) < 4100
    assert sorted(np.count_nonzero(log.label == 1) for log in logs) == [0, 0, 0, 0, 40]


async def test_a_sample_is_even_whole_and_the_same_each_time(tmp_path):
    cells = [f"c{number}" for number in range(10)]
    verdicts = [
        (400 * turn, 400 * turn + 10, "jammed" if (turn + place) % 5 == 0 else "clean", cell)
        for turn in range(1, 21)
        for place, cell in enumerate(cells)
    ]
    async with running_rapp(tmp_path) as rapp:
        record(rapp, 0, 8500, cells)
        add_labels(rapp, verdicts)
        logs = gathered(rapp, sample := Sample(40 * 370))
        assert labelled_reports(gathered(rapp, Sample(40 * 370))) == labelled_reports(logs)
    assert [len(log) for log in logs] == [370] * 40 and "40 of 200 logs" in sample.note()
    assert Counter((log.cell_names[0], log.label.max()) for log in logs) == {(c, v): 2 for c in cells for v in (0, 1)}
    by_quarter = Counter((log.time_s[0] - T0) // 2000 for log in logs)
    assert len(by_quarter) == 4 and min(by_quarter.values()) >= 6


async def test_a_short_label_on_every_cell_breaks_no_search_and_each_answer_says_that_it_sampled(tmp_path):
    async with running_rapp(tmp_path, max_rows=5000) as rapp:
        api, run = rapp.api, commands_for(rapp)
        record(rapp, 1000, 400, [f"c{number}" for number in range(100)])
        await api.post("/labels", {"start_s": T0 + 1320, "end_s": T0 + 1330, "label": "clean"})
        await api.post("/logs", content=log_csv(260, [(60, 80), (160, 180)], labelled=True))
        coverage = await api.until("/coverage", lambda found: not found["still_counting"])
        assert (coverage["clean_reports"], coverage["needs"]) == (1000 + 220, [])
        (grid := tmp_path / "grid.json").write_text('{"gap_s": [0, 1]}')
        assert "sample: 13 of 101 logs" in " ".join((await run("search --grid", grid)).split())
        assert "13 of 101 logs" in (await api.get("/jobs/1"))["result"]["not_used"]
        assert "13 of 101 logs" in (await api.post("/rollouts", {"parameters": {}}))["score"]["message"]


async def test_coverage_says_what_it_has_yet_to_count_and_reads_nothing_twice_after_a_restart(tmp_path, monkeypatch):
    async with running_rapp(tmp_path) as rapp:
        record(rapp, 0, 8500)
        add_labels(rapp, [(400 * turn, 400 * turn + 10, "clean", "a") for turn in range(1, 21)])
        first = await rapp.api.get("/coverage")
        assert first["still_counting"] + first["clean_reports"] / 10 == 20
        await rapp.api.until("/coverage", lambda found: not found["still_counting"])
        await eventually((tmp_path / "coverage.json").exists)
    monkeypatch.delattr(LabelledLogs, "read")
    async with running_rapp(tmp_path) as rapp:
        again = await rapp.api.get("/coverage")
        assert (again["still_counting"], again["clean_reports"]) == (0, 200)


async def test_a_lead_in_that_would_begin_in_an_earlier_jam_begins_after_it(tmp_path):
    async with Network(tmp_path, cells=1) as network:
        await network.play(4 * LAP_S)
        await network.api.until("/incidents", lambda found: len(found) == 4 and found[0]["closed_s"])
        start_s, end_s = (T0 + 3 * LAP_S + each for each in JAM_S)
        label = {"start_s": start_s, "end_s": end_s, "label": "jammed", "cell": network.cells[0]}
        await network.api.post("/labels", label)
        [log] = gathered(network.rapp)
    assert T0 + JAM_S[1] <= log.time_s.min() < T0 + LAP_S
    assert detect_log(log).decisions["jammed"][log.label == 1].all()
