import numpy as np

from rapp_optimizer.tuning.judge import Judge, Labels
from rapp_optimizer.tuning.kernels import codes
from rapp_optimizer.tuning.request import SearchRequest

# One log: 100 jammed reports, and clean time that allows 2 false incidents.
LABELS = Labels(*np.array([[100.0], [1000.0], [900.0], [8.0]]))


def tallies(hits, false_incidents):
    counts = np.zeros((1, codes.COLUMNS), np.int32)
    counts[0, [codes.HITS, codes.FALSE_INCIDENTS]] = hits, false_incidents
    return counts


def test_f1_is_given_up_to_keep_every_limit_but_not_to_miss_another():
    cold, current = tallies(50, 0), tallies(100, 3)
    judge = Judge(SearchRequest(), LABELS, cold, current)
    assert not judge.is_better(cold, current)
    assert judge.is_better(tallies(91, 2), current)


def test_a_gain_on_unseen_data_survives_one_false_incident_too_many_but_not_several():
    cold = tallies(91, 2)
    judge = Judge(SearchRequest(), LABELS, cold, cold)
    assert judge.holds_up(tallies(99, 3), cold)
    assert not judge.holds_up(tallies(99, 8), cold)
