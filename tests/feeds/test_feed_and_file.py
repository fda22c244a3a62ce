"""A feed and its file give the detector the same rows."""

import json

import numpy as np

from jamwatch.feeds.oai_statistics import OaiStatistics
from jamwatch.feeds.reports import by_channel
from jamwatch.feeds.srsran_json import SrsranJson
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.reader import read_log


def assert_same_rows(batches, log):
    np.testing.assert_array_equal(np.concatenate([each.time_s for each in batches]), log.time_s)
    np.testing.assert_array_equal(
        by_channel(np.concatenate([each.values for each in batches]), CHANNEL_INDEX), log.values
    )


def test_real_srsran_reports_a_datagram_at_a_time(shared):
    path, parser, batches = shared / "data/formats/srsran-off-then-on.json", SrsranJson(), []
    for second, report in enumerate(json.loads(path.read_text())):
        parser.message(json.dumps(report, indent=2).encode(), second)
        batches.append(parser.take())
    assert_same_rows(batches, read_log(path))


def test_a_real_oai_log_as_it_grows(shared):
    path, parser, batches = shared / "data/formats/oai-gnb.log", OaiStatistics(), []
    with path.open("rb") as file:
        while piece := file.read(333):
            parser.feed(piece, len(batches))
            batches.append(parser.take())
    assert_same_rows(batches, read_log(path))
