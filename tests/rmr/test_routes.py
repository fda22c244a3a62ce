import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.oran.rmr import routes
from jamwatch.oran.rmr.frames import field_text
from jamwatch.oran.rmr.routes import Outcome, RouteTable


def block(*records, kind="newrt", end=""):
    return "\n".join([f"{kind}|start", *records, f"{kind}|end{end}", ""])


def table_of(*records):
    table = RouteTable({"me:1"})
    assert table.apply(block(*records)) == [Outcome()]
    return table


def test_the_real_route_managers_tables_are_taken(shared):
    vectors = json.loads((shared / "vectors" / "platform_frames.json").read_text())["vectors"]
    texts = {each["name"]: bytes.fromhex(each["expect"]["payload_hex"]) for each in vectors}
    xapp, e2term = RouteTable({"service-ricxapp-jam-rmr.ricxapp:4560"}), RouteTable()
    for table in xapp, e2term:
        assert table.apply(field_text(texts["rtmgr_newrt"])) == [Outcome(), Outcome()]
        assert table.apply(field_text(texts["rtmgr_updatert"])) == [Outcome()]
        assert table.skipped_records == 1
    assert xapp.targets(20011, 20100) == ["service-ricplt-a1mediator-rmr.ricplt:4562"]
    assert xapp.targets(12040, meid="gnbd_001_001_00019b_0") == ["service-ricplt-e2term-rmr-alpha.ricplt:38000"]
    assert (e2term.targets(12050, 2), e2term.targets(12050, 3)) == (list(xapp.own_addresses), [])


def test_groups_each_get_a_copy_and_members_take_turns():
    table = table_of("mse|5|-1|a:1, b:1 ; c:1,me:1 ; me:1")
    assert [table.targets(5) for _ in range(3)] == [["a:1", "c:1"], ["b:1", "c:1"], ["a:1", "c:1"]]


def test_lookup_prefers_the_subscription_and_the_later_route():
    table = table_of("rte|5|old:1", "rte|5|any:1", "rte|5|seven:1|7", "mse|6,me:1|-1|mine:1", "mse|6,you:1|-1|yours:1")
    assert [table.targets(*key) for key in [(5, 7), (5, 8), (6,), (7,)]] == [["seven:1"], ["any:1"], ["mine:1"], []]


def test_comments_and_unusable_lines_are_skipped():
    bad = ["mse|,me:1|-1|a:1", "mse|6|x|a:1", "mse|6|-1|a:99999", "mse|6", "what|6", f"mse|{'9' * 5000}|-1|a:1"]
    table = table_of("# all of it", "", "mse|5|-1|a#b:1 # the end", *bad)
    assert (table.targets(5), table.targets(6), table.skipped_records) == (["a#b:1"], [], len(bad))


def test_a_block_takes_effect_at_its_end_and_only_with_the_right_count():
    table = table_of("mse|5|-1|old:1")
    [outcome] = table.apply(block("mse|5|-1|new:1", end="|2"))
    assert outcome.payload() == b"ERR <id-missing> missing table records: expected 2 got 1\n\0"
    assert table.apply("newrt|start|t1\nmse|6|-1|new:1\n") == []
    assert (table.targets(5), table.targets(6)) == (["old:1"], [])
    assert [outcome.payload() for outcome in table.apply("newrt|end|1\n")] == [b"OK t1 \n\0"]
    assert (table.targets(5), table.targets(6), table.revision) == ([], ["new:1"], 2)


def test_updates_wait_for_a_full_table_that_is_not_the_seed():
    table, update = RouteTable(), block("del|5|-1", "mse|6|-1|b:1", kind="updatert")
    table.apply(block("mse|5|-1|a:1"), seed=True)
    assert table.apply(update)[0].error
    assert table.targets(5) == ["a:1"]
    table.apply(block("mse|5|-1|a:1", "mse|7|-1|c:1") + update)
    assert [table.targets(kind) for kind in (5, 6, 7)] == [[], ["b:1"], ["c:1"]]


def test_the_node_map_outlives_a_new_table():
    table = RouteTable()
    table.apply(block("mme_ar|e2:1|x y", "mme_ar|e2:2|z", "mme_del|y", kind="meid_map", end="|3"))
    table.apply(block("mse|5|-1|%meid"))
    assert [table.targets(5, meid=meid) for meid in "xyz"] == [["e2:1"], [], ["e2:2"]]


@pytest.mark.parametrize("count", [11, 50])
def test_a_table_past_the_limit_is_refused_whole(monkeypatch, count):
    monkeypatch.setattr(routes, "MAX_ENTRIES", 10)
    table = table_of("mse|5|-1|old:1")
    [outcome] = table.apply(block(*(f"mse|5|{n}|new:1" for n in range(count))))
    assert "limit" in outcome.error
    assert table.targets(5, 1) == ["old:1"]


keys = st.tuples(st.integers(1, 3), st.integers(-1, 1))
changes = st.lists(st.tuples(keys, st.sampled_from(["a:1", "b:2", None])), max_size=6)


@given(st.lists(st.tuples(st.sampled_from(["newrt", "updatert"]), changes), max_size=6))
def test_any_pushes_match_a_plain_dictionary_and_survive_saving(pushes):
    table, model = table_of(), {}
    for kind, records in pushes:
        lines = [f"mse|{t}|{s}|{target}" if target else f"del|{t}|{s}" for (t, s), target in records]
        assert table.apply(block(*lines, kind=kind, end=f"|{len(lines)}")) == [Outcome()]
        model = ({} if kind == "newrt" else model) | dict(records)
    saved = RouteTable()
    saved.apply(table.text())
    for key in [(t, s) for t in (1, 2, 3) for s in (-1, 0, 1)]:
        expected = model.get(key) or model.get((key[0], -1))
        assert table.targets(*key) == saved.targets(*key) == ([expected] if expected else [])
