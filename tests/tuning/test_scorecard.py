"""What a change of parameters makes worse, and the label that stands in a search's way."""

import numpy as np
import pytest

from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.tuning.labelled import labelled_logs
from rapp_optimizer.tuning.request import SearchRequest
from rapp_optimizer.tuning.scoring import scorecard
from rapp_optimizer.tuning.search import search
from tests.support.bursts import BURST_S, CYCLE_S, burst_log

COLD, DEAF = Parameters(), Parameters(persistence_s=60)
HEARING_OR_NOT = SearchRequest(grid={"persistence_s": [0, 60]})
START_S = burst_log().time_s[0]


def card_of(logs, candidate, current=COLD):
    return scorecard(labelled_logs(logs), current, candidate)


def test_the_same_parameters_make_nothing_worse_and_no_labels_give_no_card(two_logs):
    card = card_of(two_logs, COLD)
    assert (card.current, card.worse, card.clearly_worse, card.bursts) == (card.candidate, [], False, 8)
    assert card_of({}, COLD) is None


def test_a_deaf_policy_is_clearly_worse_and_its_lost_bursts_are_listed(two_logs):
    card = card_of(two_logs, DEAF)
    assert card.clearly_worse and card.worse[0] == "bursts in an incident from 8 to 0"
    first = card.lost_bursts[0]
    assert (first.log, first.cell, first.start_s - START_S) == ("a", "north", CYCLE_S - BURST_S)
    assert not card_of(two_logs, COLD, current=DEAF).clearly_worse
    assert card_of(two_logs, DEAF, current=Parameters(incident_open_s=600)).clearly_worse


def test_a_slower_incident_is_worse_but_not_clearly(two_logs):
    card = card_of(two_logs, Parameters(incident_open_s=15))
    assert [text.partition(" from")[0] for text in card.worse] == ["median time to an incident"]
    assert not card.clearly_worse


def test_an_alarm_that_never_ends_is_clearly_worse_though_it_opens_no_false_incident(two_logs):
    card = card_of(two_logs, Parameters(incident_close_s=600))
    assert (card.candidate.false_incidents, card.candidate.f1, card.clearly_worse) == (0, card.current.f1, True)


def test_bursts_that_are_gained_do_not_hide_those_that_are_lost():
    logs = {"both": burst_log(cells=("north", "south"))}
    card = card_of(logs, {"north": DEAF, "south": COLD}.get, {"north": COLD, "south": DEAF}.get)
    assert card.current.bursts_in_incident == card.candidate.bursts_in_incident == 4
    assert "4 of the bursts that are in an incident now would not be" in card.worse
    assert {burst.cell for burst in card.lost_bursts} == {"north"}


def test_a_search_gives_its_candidates_own_counts_and_what_it_costs():
    """Waiting out the clean log's dips delays each incident, and loses the one short burst."""
    dips, short = burst_log(4, drop_db=0), burst_log(1, bursts=12)
    dips.values[np.arange(len(dips)) % CYCLE_S >= CYCLE_S - 9, CHANNEL_INDEX["ul_snr"]] -= 15
    cut = slice(CYCLE_S - BURST_S, CYCLE_S - 9)
    short.values[cut, CHANNEL_INDEX["ul_snr"]] += 15
    short.label[cut] = 0
    request = SearchRequest(grid={"incident_open_s": [5, 15]})
    result = search({"a": short, "b": burst_log(2), "dips": dips}, request=request)
    assert result.parameters.incident_open_s == 15
    assert "bursts in an incident from 16 to 15 of 16. Worse: " in result.message
    assert "median time to an incident from" in result.message
    assert [burst.start_s - START_S for burst in result.scorecard.lost_bursts] == [CYCLE_S - 9]


@pytest.mark.parametrize("cells", [("north",), ("north", "south")])
@pytest.mark.parametrize("current", [COLD, DEAF])
def test_a_burst_that_is_labelled_clean_is_named(cells, current):
    log = burst_log(bursts=6, cells=cells)
    log.label[(log.time_s - START_S) // CYCLE_S == 2] = 0
    result = search({"day": log}, current, HEARING_OR_NOT)
    found = result.blocking_label
    assert (found.label, found.start_s - START_S, found.end_s - START_S) == ("clean", 160, 294)
    assert 3 * CYCLE_S - BURST_S <= found.disputed_s - START_S < 3 * CYCLE_S + 10
    assert "One label blocks every candidate: clean in cell" in result.message


def test_quiet_time_that_is_labelled_jammed_is_named_by_the_default_search(two_logs):
    slip = burst_log(3)
    slip.label[-50:-15] = 1
    found = search(two_logs | {"slip": slip}).blocking_label
    assert (found.log, found.label, found.start_s) == ("slip", "jammed", slip.time_s[-50])


def test_no_label_is_named_when_all_are_right_or_several_are_in_the_way(two_logs):
    assert search(two_logs).blocking_label is None
    log = burst_log(bursts=8)
    log.label[np.isin(np.arange(len(log)) // CYCLE_S, [2, 5])] = 0
    result = search({"day": log}, COLD, HEARING_OR_NOT)
    assert result.missed_limits and result.blocking_label is None
