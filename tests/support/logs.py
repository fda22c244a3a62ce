"""Reading a log given as text, and comparing logs."""

import numpy as np

from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.options import ReadOptions
from jamwatch.logs.reader import read_log


def read_text(folder, content, **options):
    path = folder / "content"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_log(path, ReadOptions(**options))


def column(log, channel):
    return [None if np.isnan(value) else value for value in log.values[:, CHANNEL_INDEX[channel]].tolist()]


def assert_same_log(actual, expected):
    np.testing.assert_equal(vars(actual), vars(expected))
