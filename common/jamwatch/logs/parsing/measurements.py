"""From a table's columns to the values of its channels. A column that cannot be read costs only itself."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX, CHANNELS, Role
from jamwatch.logs.column_use import ColumnUse
from jamwatch.logs.log import Log
from jamwatch.logs.parsing.connections import one_row_a_second, per_second
from jamwatch.logs.parsing.dialects import FLEXRIC, INGREDIENTS, LINKS
from jamwatch.logs.parsing.numbers import NumberReader
from jamwatch.logs.parsing.placeholders import clear_placeholders
from jamwatch.logs.parsing.scales import placeholder_doubt, scale_fault
from jamwatch.logs.parsing.selection import Selection
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.parsing.units import KBPS_PER_UNIT, states_unit, unit_scale

# The values of this many rows stay in the processor's cache while their columns are filled in.
_SLICE_ROWS = 8192


def with_values(log: Log, table: Table, selection: Selection, use: ColumnUse, checks_scales: bool) -> Log:
    """The log with its values. It has a row for each of the table's, unless those are FlexRIC's and come too fast."""
    names = [name for name in table.columns if name in CHANNEL_INDEX or name in INGREDIENTS]
    opaque = [name for name in names if _is_opaque(table.columns[name])]
    faults = {name: InputError(f"column {table.titles[name]!r} is nested or binary") for name in opaque}
    for name in faults:
        use.leave_out(name, "nested or binary")
        names.remove(name)
    numbers = NumberReader(table, names, is_lenient=True)
    values, ingredients = _read(table, numbers, names)
    log, columns = replace(log, values=values), {name: values[:, CHANNEL_INDEX[name]] for name in CHANNEL_INDEX}
    for name, (count, first_row) in numbers.unreadable.items():
        fault = faults[name] = table.fault(name, first_row, "is not a number")
        column = (columns | ingredients)[name]
        if count > np.count_nonzero(~np.isnan(column)):
            column.fill(np.nan)
            use.leave_out(name, "not numbers")
            use.warnings.append(f"{fault}, like most of the column, so it is left out")
        else:
            use.warnings.append(f"{fault}; {count:,} such value{'s are' if count > 1 else ' is'} read as missing")
    _refuse_if_needed(faults, selection, use)

    if not table.is_from_parser:
        clear_placeholders(log, use.used, selection.dialect, ingredients)
        if checks_scales:
            _check_scales(log, table, use)
    for name in [name for name in use.used if name in CHANNEL_INDEX and _is_empty(columns[name])]:
        use.leave_out(name, "no values")
    return _with_rates(log, ingredients, use) if selection.dialect is FLEXRIC else log


def _is_opaque(column: pa.ChunkedArray) -> bool:
    """Parquet can hold what is neither a number nor text."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_primitive(kind) or pa.types.is_string(kind):
        return False
    try:
        column.cast(pa.string())
    except pa.ArrowException:
        return True
    return False


def _is_empty(column: NDArray[np.float64]) -> bool:
    return all(np.isnan(column[start : start + _SLICE_ROWS]).all() for start in range(0, len(column), _SLICE_ROWS))


def _read(
    table: Table, numbers: NumberReader, names: list[str]
) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
    scales = {name: unit_scale(name, table.titles[name]) for name in names if name in CHANNEL_INDEX}
    values = np.empty((len(table), CHANNEL_COUNT))
    for start in range(0, len(table), _SLICE_ROWS):
        rows = values[start : start + _SLICE_ROWS]
        rows.fill(np.nan)
        for name, scale in scales.items():
            rows[:, CHANNEL_INDEX[name]] = numbers.read(name, start, _SLICE_ROWS, scale)
    # Among rates such as 30M and 250k, one with no prefix is in bit/s.
    for name in numbers.with_rate_units.copy():
        if not states_unit(name, table.titles[name]):
            numbers.unreadable.pop(name, None)
            values[:, CHANNEL_INDEX[name]] = numbers.read(name, scale=KBPS_PER_UNIT["bps"])
    return values, {name: numbers.read(name).copy() for name in names if name in INGREDIENTS}


def _refuse_if_needed(faults: dict[str, InputError], selection: Selection, use: ColumnUse) -> None:
    """A column is needed if the user named it, or if no other channel is left."""
    has_channel = not use.used.keys().isdisjoint((*CHANNEL_INDEX, *INGREDIENTS))
    for name, fault in faults.items():
        if name not in use.used and (name in selection.request.titles or not has_channel):
            raise fault


def _check_scales(log: Log, table: Table, use: ColumnUse) -> None:
    for channel in CHANNELS:
        column = log.values[:, channel.id]
        if channel.name in use.used and (fault := scale_fault(channel, column)):
            error = table.fault(channel.name, *fault)
            if channel.role != Role.NONE:
                raise error
            # The live detector does without these channels.
            column.fill(np.nan)
            use.leave_out(channel.name, "another scale")
            use.warnings.append(str(error))
        elif channel.name in use.used and (doubt := placeholder_doubt(channel, column)):
            use.warnings.append(str(table.fault(channel.name, *doubt)))


def _with_rates(log: Log, totals: dict[str, NDArray[np.float64]], use: ColumnUse) -> Log:
    if (rows := one_row_a_second(log)) is not None:
        use.remarks.append("the reports are under 0.1 s apart, so each UE's first in each second is used")
        log, totals = log.take(rows), {name: column[rows] for name, column in totals.items()}
    for link in LINKS:
        for name, scale in ((f"{link}_total_bytes", 8 / 1000), (f"{link}_total_prbs", 1)):
            if name in totals and INGREDIENTS[name] not in use.used:
                log.values[:, CHANNEL_INDEX[INGREDIENTS[name]]] = per_second(log, totals[name]) * scale
    return log
