"""What asking for fewer names costs in detection: `python -m benchmarks.measurements CORPUS SCORER`.

Each log is judged on the channels that a NIST node is asked for under each value of `measurements`. SCORER is the
corpus's score.py, as for `benchmarks.accuracy`.
"""

import sys
from functools import partial

import pandas as pd

from benchmarks.accuracy import score, show
from benchmarks.simulated import only
from e2_sim.node.stacks import NIST
from jamwatch.oran.kpm import FunctionDefinition, ReportStyle
from jamwatch.sem.live import detect_log
from xapp_sem.ric.request import Offer, request_for
from xapp_sem.settings import XappSettings

NIST_OFFER = Offer(2, FunctionDefinition((ReportStyle(4, NIST.names),), oid=NIST.oid))


def detect_on(channels, log):
    return detect_log(only(log, channels))


def main(corpus, scorer):
    scores = {}
    for measurements in "all", "needed", "fewest":
        channels = request_for(NIST_OFFER, XappSettings.model_construct(measurements=measurements)).channels
        scores[measurements] = score(corpus, scorer, partial(detect_on, channels))
    for figure, title in ("paged", "bursts in an incident within 20 s"), ("incidents", "incidents in quiet logs"):
        show(title, pd.DataFrame({name: each[figure] for name, each in scores.items()}).dropna())


if __name__ == "__main__":
    main(*sys.argv[1:])
