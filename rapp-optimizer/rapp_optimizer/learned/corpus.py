"""The labelled logs as one table, with each report's features computed once."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.learned.features import Features, FeatureSet
from jamwatch.learned.history import History, levels_of
from jamwatch.logs.channels import CHANNEL_NAMES
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.sem.live.offline import batches
from rapp_optimizer.learned.same_event import as_one_log, names_by_event
from rapp_optimizer.tuning.labelled import labelled_logs

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

SEQUENCE_LENGTH = 10
NO_SOURCE = -1
MAX_LOGS = 100
# With every channel, their features take about 4 GB.
MAX_FEATURE_ROWS = 1_000_000


@dataclass(frozen=True)
class Corpus:
    """The logs' rows end to end, each log in time order.

    Logs that hold the same event are joined into one, and `parts` names those that each was made from.

    `source` numbers recordings across all the logs, and `digest` is equal for copies of one report. `previous` is the
    row of the UE's last report, or the row itself at its first. Only labelled rows and their sequences have
    features, at `feature_row`.
    """

    logs: dict[str, Log]
    parts: dict[str, list[str]]
    channels: list[str]
    starts: Rows
    label: NDArray[np.int8]
    source: NDArray[np.int32]
    digest: NDArray[np.uint64]
    previous: Rows
    features: Features
    feature_row: Rows

    def rows_of(self, log_index: int) -> slice:
        return slice(*self.starts[log_index : log_index + 2])

    def log_of(self, rows: Rows) -> Rows:
        return np.searchsorted(self.starts, rows, side="right") - 1

    def sequences(self, rows: Rows) -> tuple[Features, Rows]:
        """A copy of the feature vectors that the rows' sequences use, and each sequence as indices into it."""
        used, steps = np.unique(_steps(self.previous, rows), return_inverse=True)
        return self.features[self.feature_row[used]], steps


def usable_logs(logs: Mapping[str, Log], cells: Collection[str] | None) -> dict[str, Log]:
    """The chosen cells that have labels, in time order."""
    kept = {each.name: each.log for each in labelled_logs(logs, cells)}
    for label, name in ((1, "jammed"), (0, "clean")):
        if not any((log.label == label).any() for log in kept.values()):
            raise InputError(f"no report is labelled {name}; learning needs reports of both kinds")
    if len(kept) > MAX_LOGS:
        raise InputError(f"{len(kept):,} labelled logs is past the limit of {MAX_LOGS}: join some, or choose fewer")
    return kept


def channels_of(log: Log) -> list[str]:
    present = np.zeros(len(CHANNEL_NAMES), bool)
    for rows in batches(log):
        present |= ~np.isnan(levels_of(log.values[rows], CHANNEL_NAMES)).all(axis=0)
    return [name for name, has in zip(CHANNEL_NAMES, present, strict=True) if has]


def corpus_of(logs: dict[str, Log]) -> Corpus:
    """Uses the channels that every log has: the absence of another would tell a model which log it is reading."""
    by_log = {name: channels_of(log) for name, log in logs.items()}
    channels = [channel for channel in CHANNEL_NAMES if all(channel in each for each in by_log.values())]
    if not channels:
        poorest = min(by_log, key=lambda name: len(by_log[name]))
        raise InputError(f"the logs have no channel in common; {poorest} has {', '.join(by_log[poorest]) or 'none'}")

    parts = names_by_event(logs)
    logs = {name: as_one_log({part: logs[part] for part in names}) for name, names in parts.items()}
    starts = np.cumsum([0, *map(len, logs.values())])
    label = np.concatenate([log.label for log in logs.values()])
    previous = np.concatenate([_previous(log) + start for log, start in zip(logs.values(), starts[:-1], strict=True)])
    wanted = np.zeros(len(label), bool)
    wanted[_steps(previous, np.flatnonzero(label != UNKNOWN)[: MAX_FEATURE_ROWS + 1])] = True
    if wanted.sum() > MAX_FEATURE_ROWS:
        raise InputError(f"more than the limit of {MAX_FEATURE_ROWS:,} labelled reports: choose fewer logs or cells")

    feature_set, done = FeatureSet(channels), 0
    features = np.empty((wanted.sum(), len(feature_set.names)), np.float32)
    for log, start in zip(logs.values(), starts[:-1], strict=True):
        history, its_rows = History(channels), np.arange(start, start + len(log))
        for piece in batches(log):
            batch, rows = log.take(piece), its_rows[piece]
            windows = history.push(batch.time_s, batch.cell, batch.ue, batch.values)
            first_reports = rows[np.isnan(windows.gap_s)]
            previous[first_reports] = first_reports
            computed = feature_set.of(windows._replace(levels=windows.levels[wanted[rows]]))
            features[done : done + len(computed)] = computed[:, 0]
            done += len(computed)
    source, digest = _sources(logs.values()), np.concatenate([_digests(log) for log in logs.values()])
    return Corpus(logs, parts, channels, starts, label, source, digest, previous, features, np.cumsum(wanted) - 1)


def _previous(log: Log) -> Rows:
    by_ue = np.lexsort((log.ue, log.cell))
    same_ue = (np.diff(log.cell[by_ue]) == 0) & (np.diff(log.ue[by_ue]) == 0)
    previous = np.arange(len(log))
    previous[by_ue[1:][same_ue]] = by_ue[:-1][same_ue]
    return previous


def _steps(previous: Rows, rows: Rows) -> Rows:
    steps = [rows]
    while len(steps) < SEQUENCE_LENGTH:
        steps.append(previous[steps[-1]])
    return np.column_stack(steps[::-1])


def _digests(log: Log) -> NDArray[np.uint64]:
    reports = pd.DataFrame(np.column_stack([log.time_s, np.nan_to_num(log.values)]))
    return np.asarray(pd.util.hash_pandas_object(reports, index=False), np.uint64)


def _sources(logs: Collection[Log]) -> NDArray[np.int32]:
    numbers, columns = {"": NO_SOURCE}, []
    for log in logs:
        its_numbers = [numbers.setdefault(name, len(numbers)) for name in log.source_names or [""]]
        columns.append(np.array(its_numbers, np.int32)[np.zeros(len(log), int) if log.source is None else log.source])
    return np.concatenate(columns)
