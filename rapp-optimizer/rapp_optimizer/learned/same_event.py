"""Joins the logs that hold one event, so that a jam heard in three cells is held out once, and whole."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from jamwatch.events.held_out import event_numbers
from jamwatch.logs.log import Log, joined_log
from jamwatch.wording import some_of
from rapp_optimizer.tuning.labelled import labelled_logs


def names_by_event(logs: Mapping[str, Log]) -> dict[str, list[str]]:
    """The names of each event's logs, by a name for them all. A log that stands alone keeps its own."""
    labelled, by_number = labelled_logs(logs), defaultdict(list)
    for each, number in zip(labelled, event_numbers([each.jams for each in labelled]), strict=True):
        by_number[number].append(each.name)
    return {some_of(names, separator=" + "): names for names in by_number.values()}


def as_one_log(logs: Mapping[str, Log]) -> Log:
    """In time order. A cell that is in two of the logs stays two cells, since its UEs are numbered apart."""
    if len(logs) == 1:
        return next(iter(logs.values()))
    uses = Counter(cell for log in logs.values() for cell in log.cell_names)
    cell_names: list[str] = []
    ue_names: list[str] = []
    source_names: list[str] = []
    pieces = []
    for name, log in logs.items():
        source = np.zeros(len(log), np.int32) if log.source is None else log.source
        cell, ue, source = log.cell + len(cell_names), log.ue + len(ue_names), source + len(source_names)
        pieces.append(Log(log.time_s, cell, ue, log.values, log.label, cell_names, ue_names, source, source_names))
        cell_names += [each if uses[each] == 1 else f"{each} in {name}" for each in log.cell_names]
        ue_names += log.ue_names
        source_names += log.source_names or [""]
    joined = joined_log(pieces)
    return joined.take(joined.time_order())
