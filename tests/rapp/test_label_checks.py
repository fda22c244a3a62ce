"""Checking drafts without storing them."""

import time
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.logs.intervals import Interval
from rapp_optimizer.data.labels import LabelDraft
from rapp_optimizer.data.overlaps import overlaps
from rapp_optimizer.data.report_counts import ReportCounts
from tests.support.rapp import T0, incident, log_csv, record, running_rapp


def draft(start, end, value="jammed", **more):
    return LabelDraft(start_s=T0 + start, end_s=T0 + end, label=value, **more)


@pytest.fixture
async def rapp(tmp_path):
    async with running_rapp(tmp_path) as running:
        yield running


async def test_reports_are_counted_by_cell_and_ue_on_recordings_and_uploads(rapp):
    record(rapp, 0, 50, ("a", "b"))
    record(rapp, 50, 50, ("a", "b"))
    log_id = (await rapp.api.post("/logs", content=log_csv(30)))["id"]
    drafts = {
        40: draft(40, 60),
        10: draft(20, 99, log_id=log_id, cell="a", ue="1"),
        20: draft(40, 60, cell="b"),
        5: draft(95, 200, cell="a", ue="7"),
        0: draft(40, 60, ue="8"),
    }
    checks = rapp.parts.label_checker.check(list(drafts.values()))
    assert [check.reports for check in checks] == list(drafts) and await rapp.api.get("/labels") == []
    assert [check.refusal and check.refusal.message for check in checks] == [None] * 4 + [
        "the label from 2025-06-15 15:07:20 to 15:07:40 UTC touches no report of UE '8'; "
        "the recordings run from 2025-06-15 15:06:40 to 15:08:19 UTC"
    ]


async def test_past_the_limit_counting_stops_but_no_label_is_taken_for_empty(rapp):
    for start in (0, 10, 20):
        record(rapp, start, 10)
    counts = ReportCounts([draft(0, 30), draft(2, 4)])
    counts.count_recordings(rapp.parts.library.archive, 5)
    assert (counts.reports.tolist(), counts.is_complete.tolist()) == ([10, 2], [False, True])
    assert (counts.last_s - T0).tolist() == [29, 3]


@pytest.mark.parametrize("feed_ahead_s", [0, 200])
async def test_a_jam_that_is_still_on_may_be_labelled_ahead_but_not_far(rapp, feed_ahead_s):
    now = round(time.time() - T0)
    record(rapp, now - 60 + feed_ahead_s, 50)
    reasons = [
        (draft(now - 30, now + 3600), None),
        (draft(now, now + 60, cell="a"), None),
        (draft(now, now + 60, cell="b"), "no_reports"),
        (draft(now + 900, now + 960), "no_reports"),
        (draft(now - 30, now + 12 * 3600), "future"),
        (draft(now - 30, 4_070_908_800 - T0), "future"),
    ]
    checks = rapp.parts.label_checker.check([each for each, _ in reasons])
    assert [check.refusal and check.refusal.reason for check in checks] == [reason for _, reason in reasons]
    assert "2099-01-01 00:00:00 UTC" in checks[-1].refusal.message


async def test_only_what_shows_is_a_conflict_and_one_with_a_verdict_is_a_doubt(rapp):
    record(rapp, 0, 200, ("a", "b"))
    rapp.parts.incidents.note("xapp", [incident("seen", "a", 100, 110)])
    rapp.parts.labels.add([draft(0, 50, "clean"), draft(10, 20)])
    await rapp.api.put("/incidents/seen/verdict", {"verdict": "confirmed", "end_s": T0 + 110, "author": "ana"})

    clean, same, new, _ = rapp.parts.label_checker.check(
        [draft(0, 200, "clean"), draft(10, 20), draft(45, 60), draft(100, 105)]
    )
    assert (same.conflicts, same.same_as) == ([], 2)
    assert [(each.label.id, each.start_s - T0, each.end_s - T0) for each in new.conflicts] == [(1, 45, 50)]
    assert new.doubts == [] and clean.doubts == [
        "ana confirmed incident seen, which says jammed from 2025-06-15 15:08:25 to 15:08:30 UTC, "
        "and a verdict outranks a label"
    ]


NAMES = st.sampled_from([None, "x", "y"])
EXTENTS = st.builds(
    lambda start, length, cell, ue: Interval(start, start + length, cell=cell, ue=ue),
    *(st.integers(0, 8), st.integers(1, 6), NAMES, NAMES),
)


@given(st.lists(EXTENTS, max_size=5), st.lists(EXTENTS, max_size=5))
def test_overlaps_agree_with_looking_at_each_report(upper, lower):
    def top(stack, second, cell, ue):
        covering = (
            place
            for place, each in enumerate(stack)
            if each.start_s <= second < each.end_s and each.cell in (None, cell) and each.ue in (None, ue)
        )
        return max(covering, default=None)

    seen = {(top(upper, *at), top(lower, *at), at[0]) for at in product(range(15), "xyz", "xyz")}
    found = {
        (each.upper, each.lower, second)
        for each in overlaps(upper, lower)
        for second in range(int(each.start_s), int(each.end_s))
    }
    assert found == {meeting for meeting in seen if None not in meeting}
