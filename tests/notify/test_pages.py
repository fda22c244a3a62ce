"""Which cells share a page, as timelines through the real detector."""

import random
import time

import pytest

from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.layouts import random_layout
from tests.notify.fleet import Fleet
from xapp_sem.notify import notifier
from xapp_sem.state.records import Silence

CELLS = [f"cell-{number:02}" for number in range(30)]
HARD_DB = 25


def jam(**spans):
    """Each keyword is the start of some cells' names, and gives their first second of jamming and the end."""
    return lambda cell, second: next(
        (HARD_DB * (first <= second < end) for start, (first, end) in spans.items() if cell.startswith(start)), 0
    )


def opened(fleet):
    return [message for message in fleet.to_people if message.event == "incident.opened"]


def silence(fleet, *cells):
    now_s = time.time()
    fleet.state.silences.put("s", Silence(id="s", cells=cells, start_s=now_s, end_s=now_s + 3600, reason="", author=""))


def test_thirty_cells_are_a_page_at_once_an_update_that_names_them_and_one_end():
    fleet = Fleet(CELLS)
    fleet.describe("cell-29", name="Yard", site="Plant 2")
    fleet.play(35, jam(cell=(30, 90)))
    assert fleet.said() == [("opened", 1)]
    fleet.play(85, jam(cell=(30, 90)))
    assert fleet.said() == [("opened", 1), ("updated", 30), ("closed", 30)]
    page, update, end = fleet.to_people
    assert all(cell in update.summary for cell in CELLS[:29]) and "Yard at Plant 2" in update.summary
    assert update.link.endswith(f"/#/event?incident={page.page_id}") and end.title.endswith("has cleared")
    assert sorted((each.cell, each.event, each.page_id) for each in fleet.per_cell) == [
        (cell, event, page.page_id) for cell in CELLS for event in ("incident.closed", "incident.opened")
    ]


def test_two_jammers_that_begin_apart_are_two_pages_each_with_its_own_end():
    fleet = Fleet(["a1", "a2", "b1", "b2"])
    fleet.play(150, jam(a=(30, 120), b=(40, 70)))
    ends = [message.cells for message in fleet.to_people if message.event == "incident.closed"]
    assert len(opened(fleet)) == 2 and ends == [("b1", "b2"), ("a1", "a2")]


def test_one_jammer_on_the_uplink_and_one_on_the_downlink_are_two_pages():
    fleet = Fleet(["up", "down"])
    fleet.play(40, jam(up=(30, 90), down=(30, 90)), {"up": "ul_snr", "down": "dl_sinr"}.get)
    assert len(opened(fleet)) == 2


def test_far_apart_cells_never_share_a_page():
    fleet = Fleet(["unplaced", "a1", "a2", "b1", "b2"])
    for cell, latitude_deg in {"a1": 50.0, "a2": 50.01, "b1": 50.3, "b2": 50.31}.items():
        fleet.describe(cell, latitude_deg=latitude_deg, longitude_deg=8)
    fleet.play(50, lambda _, second: HARD_DB * (second >= 30))
    updates = {message.cells for message in fleet.to_people if message.event == "incident.updated"}
    assert updates == {("unplaced", "a1", "a2"), ("b1", "b2")}


def test_with_no_coordinates_the_lists_of_neighbours_say_which_cells_are_far_apart():
    fleet = Fleet(CELLS[:10])
    for number, cell in enumerate(fleet.cells):
        fleet.describe(cell, neighbours=[CELLS[each] for each in (number - 1, number + 1) if 0 <= each < 10])
    fleet.play(40, lambda cell, second: HARD_DB * (second >= 30 and cell[-1] in "029"))
    assert [message.cell for message in opened(fleet)] == ["cell-00", "cell-09"]


def test_a_first_cell_that_ends_early_leaves_the_page_open_and_people_are_told():
    fleet = Fleet(["first", *CELLS[:5]])
    fleet.play(200, jam(first=(30, 50), cell=(30, 200)))
    assert fleet.said() == [("opened", 1), ("updated", 6), ("updated", 6)]
    assert fleet.to_people[-1].summary.endswith("Ended: first")
    fleet.play(20)
    assert fleet.said()[3:] == [("closed", 6)]


@pytest.mark.parametrize(("stopping", "going_on"), [(5, 1), (1, 1), (2, 6)])
def test_cells_that_go_on_after_the_jammer_stops_get_a_page_that_nobody_has_taken(stopping, going_on):
    fleet = Fleet([*(f"a{n}" for n in range(stopping)), *(f"b{n}" for n in range(going_on))], remind_s=1e-9)
    loss_db = jam(a=(30, 60), b=(31, 200))
    fleet.play(45, loss_db)
    fleet.notifier.acknowledge(opened(fleet)[0].page_id, "ana")
    fleet.to_people.clear()
    fleet.play(55, loss_db)
    assert fleet.said()[:3] == [("opened", going_on), ("closed", stopping), ("reminder", going_on)]
    new, old = fleet.to_people[:2]
    assert "may be another jammer" in new.summary and new.page.separated_from == old.page_id != new.page_id
    assert {each.cell for each in fleet.per_cell if each.event == "incident.separated"} == {*new.cells}


@pytest.mark.parametrize("pulsed", ["a", "b"])
def test_a_cell_that_switches_otherwise_gets_its_own_page_while_both_go_on(pulsed):
    fleet = Fleet(["a1", "a2", "b1"])
    fleet.play(90, lambda cell, second: HARD_DB * (second >= 30 and (cell[0] != pulsed or (second - 30) % 10 < 6)))
    assert [message.cells for message in opened(fleet)] == [("a1",), ("b1",)]
    assert all(record.incident.closed_s is None for record in fleet.state.incidents.values())


def test_a_cell_that_hears_only_later_pulses_joins_and_a_steady_jammer_that_begins_with_one_does_not():
    def loss_db(cell, second):
        is_pulse = (second - 30) % 7 < 3
        return (
            HARD_DB * {"a": second >= 30 and is_pulse, "late": second >= 93 and is_pulse, "steady": second >= 114}[cell]
        )

    fleet = Fleet(["a", "late", "steady"])
    fleet.play(150, loss_db)
    assert [message.cell for message in opened(fleet)] == ["a", "steady"] and ("updated", 2) in fleet.said()


def test_the_cells_that_a_ramp_reaches_one_by_one_share_a_page():
    log = generate(random_layout(8), 8)
    fleet = Fleet(log.cell_names)
    fleet.hear(log)
    onsets_s = [record.incident.onset_s for record in fleet.state.incidents.values()]
    assert max(onsets_s) - min(onsets_s) > 6 and len(opened(fleet)) == 1


def test_a_weak_cell_that_pages_a_minute_late_is_an_update():
    fleet = Fleet(["strong", "weak"])
    fleet.play(140, lambda cell, second: (second >= 30) * (HARD_DB if cell == "strong" or second >= 90 else 8))
    strong, weak = (record.incident for record in fleet.state.incidents.values())
    assert weak.opened_s - strong.opened_s >= 55 and fleet.said() == [("opened", 1), ("updated", 2)]


@pytest.mark.parametrize(("site", "page_count"), [("Plant 2", 1), ("Plant 3", 2)])
def test_a_weak_cell_with_a_later_onset_joins_only_its_own_site(site, page_count):
    fleet = Fleet(["strong", "weak"])
    fleet.describe("strong", site="Plant 2")
    fleet.describe("weak", site=site)
    fleet.play(90, jam(strong=(30, 200)))
    fleet.play(50, lambda cell, second: HARD_DB if cell == "strong" or second >= 115 else 8)
    assert len(fleet.state.incidents) == 2 and len(opened(fleet)) == page_count


@pytest.mark.parametrize(("weak_from_s", "page_count"), [([400], 2), ([100, 250, 400], 1), ([100, 500], 2)])
def test_an_old_page_that_somebody_took_swallows_no_new_jammer_on_its_site(weak_from_s, page_count):
    def loss_db(cell, second):
        if cell == "old":
            return (HARD_DB + second % 2) * (second >= 30)
        return max(8 * (0 <= second - at < 25) + HARD_DB * (25 <= second - at < 40) for at in weak_from_s)

    fleet = Fleet(["old", "new"])
    for cell in fleet.cells:
        fleet.describe(cell, site="Plant 2")
    fleet.play(50, loss_db)
    fleet.notifier.acknowledge(opened(fleet)[0].page_id, "ana")
    fleet.play(weak_from_s[-1] - 10, loss_db)
    assert len(fleet.state.incidents) == 1 + len(weak_from_s) and len(opened(fleet)) == page_count


def test_a_jammer_that_begins_with_a_pulse_of_an_old_page_is_paged_for_at_once():
    fleet = Fleet(["old", "new"])
    fleet.play(
        440, lambda cell, second: HARD_DB * (second >= 30 and second % 14 < 10 if cell == "old" else second >= 434)
    )
    assert [message.cell for message in opened(fleet)] == ["old", "new"]


def test_a_page_is_reminded_of_once_and_taking_any_cell_covers_those_that_join_later():
    fleet = Fleet(CELLS, remind_s=1e-9)
    silence(fleet, "cell-29")
    fleet.play(50, jam(cell=(30, 200)))
    fleet.to_people.clear()
    fleet.play(1, jam(cell=(30, 200)))
    fleet.notifier.acknowledge(fleet.state.open_incidents()["cell-07"], "ana")
    fleet.state.silences.remove("s")
    fleet.play(40, jam(cell=(30, 200)))
    assert fleet.said() == [("reminder", 29), ("acknowledged", 29), ("updated", 30)]
    assert {record.acknowledgement.author for record in fleet.state.incidents.values()} == {"ana"}


def test_a_silenced_first_cell_hides_no_other_and_is_never_named():
    fleet = Fleet(["a1", "a2", "a3"])
    silence(fleet, "a1")
    fleet.play(100, jam(a=(30, 60)))
    assert fleet.said() == [("opened", 1), ("updated", 2), ("closed", 2)]
    assert not any("a1" in message.text for message in fleet.to_people + fleet.per_cell)


def test_a_cell_that_goes_on_in_a_silence_gets_its_page_when_that_ends():
    fleet, loss_db = Fleet(["a1", "a2", "b"]), jam(a=(30, 60), b=(30, 300))
    fleet.play(50, loss_db)
    silence(fleet, "b")
    fleet.play(100, loss_db)
    assert len(opened(fleet)) == 1
    fleet.state.silences.remove("s")
    fleet.play(1, loss_db)
    assert fleet.said()[-2:] == [("opened", 1), ("closed", 2)]


def test_cells_whose_page_began_on_what_is_now_another_shard_get_one_of_their_own():
    ours = {"a1", "a2", "a3"}
    fleet = Fleet(sorted(ours), owns=lambda cell: cell in ours)
    fleet.play(50, jam(a=(30, 90)))
    ours.remove("a1")
    fleet.state.incidents.remove_where(lambda record: record.cell == "a1")
    fleet.to_people.clear()
    fleet.restart()
    assert [(message.event, message.cells) for message in fleet.to_people] == [("incident.opened", ("a2", "a3"))]


@pytest.mark.parametrize("seed", range(20))
def test_every_incident_is_told_in_a_page_and_every_page_ends_once_after_its_last_cell(seed, monkeypatch):
    monkeypatch.setattr(notifier, "MAX_INCIDENTS", 5)
    rng, fleet = random.Random(seed), Fleet(CELLS[:8], remind_s=1e-9 * (seed % 2))
    jams = []
    for _ in range(rng.randint(2, 5)):
        first, length, (period, on) = (
            rng.choice([30, 31, 60, 100]),
            rng.randint(6, 150),
            rng.choice([(1, 1), (9, 5), (25, 9)]),
        )
        for cell in rng.sample(fleet.cells, rng.randint(1, 6)):
            jams.append((cell, first, first + rng.choice([length, length, rng.randint(6, 150)]), period, on))

    def loss_db(cell, now):
        return HARD_DB * any(
            c == cell and first <= now < end and (now - first) % period < on for c, first, end, period, on in jams
        )

    seen, silenced = {}, set()
    while fleet.second < 300:
        fleet.play(1, loss_db)
        seen |= {name: cell for cell, name in fleet.state.open_incidents().items()}
        action = rng.choices(["nothing", "restart", "take", "silence", "end silence"], [90, 3, 2, 1, 4])[0]
        if action == "restart":
            fleet.restart()
        elif action == "take" and (names := list(fleet.state.open_incidents().values())):
            fleet.notifier.acknowledge(rng.choice(names), "ana")
        elif action == "silence":
            silence(fleet, cell := rng.choice(fleet.cells))
            silenced.add(cell)
        elif action == "end silence":
            fleet.state.silences.remove("s")
        # At every moment, each cell that people know to be jammed is in a page that is still open.
        last_events = {message.page_id: message.event for message in fleet.to_people}
        for record in fleet.state.incidents.values():
            if record.incident.closed_s is None and (record.notified or record.cell not in silenced):
                assert last_events[record.page_id] != "incident.closed"

    assert seen and not fleet.state.open_incidents()
    assert not any(record.page_shows for record in fleet.state.incidents.values())
    for page_id in {message.page_id for message in fleet.to_people}:
        events = [message.event for message in fleet.to_people if message.page_id == page_id]
        assert [at for at, event in enumerate(events) if event == "incident.opened"] == [0]
        assert [at for at, event in enumerate(events) if event == "incident.closed"] == [len(events) - 1]
    named = {(m.page_id, cell) for m in fleet.to_people for cell in m.cells if m.event.endswith(("opened", "updated"))}
    for name, cell in seen.items():
        own = [m for m in fleet.per_cell if m.incident.id == name and m.page is None]
        if own or cell not in silenced:
            assert [m.event for m in own if m.event != "incident.separated"] == ["incident.opened", "incident.closed"]
            assert (own[-1].page_id, cell) in named
