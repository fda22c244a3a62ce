"""What a subscription asks for: the trigger, and an action of style 1 to 5."""

from dataclasses import dataclass, replace
from typing import Self

from jamwatch.errors import InputError
from jamwatch.oran.kpm import fields
from jamwatch.oran.kpm.conditions import Condition, as_condition, put_conditions, put_test
from jamwatch.oran.kpm.kernels import per
from jamwatch.oran.kpm.kernels.measurement import (
    ABSENT,
    take_condition,
    take_condition_count,
    take_measurement,
    take_test,
)
from jamwatch.oran.kpm.kernels.per import Cursor, put, skip_additions, take
from jamwatch.oran.kpm.kernels.refusals import Refusal
from jamwatch.oran.kpm.kernels.ue_id import put_ue, take_ue

_ROOT_FORMATS = 3


def encode_trigger(period_ms: int) -> bytes:
    with fields.writing("trigger") as at:
        put(at, 0, 3)
        fields.put_period_ms(at, period_ms)
    return bytes(at.data)


def decode_trigger(data: bytes) -> int:
    """The reporting period in milliseconds."""
    with fields.reading(data, "trigger") as at:
        outer_extended = take(at, 1)
        per.require(at, take(at, 1) == 0, Refusal.UNKNOWN_FORMAT)
        extended = take(at, 1)
        period_ms = fields.take_period_ms(at)
        skip_additions(at, extended)
        skip_additions(at, outer_extended)
    return period_ms


@dataclass(frozen=True)
class Cell:
    plmn: bytes
    identity: int
    nr: bool = True


@dataclass(frozen=True)
class Action:
    """`names` has one entry for each value of a report. `ues` are keys. In style 3 all names share the conditions."""

    style: int
    names: tuple[str, ...]
    granularity_ms: int
    conditions: tuple[Condition, ...] = ()
    ues: tuple[int, ...] = ()
    cell: Cell | None = None

    @classmethod
    def decode(cls, data: bytes) -> Self:
        with fields.reading(data, "action definition") as at:
            extended, style = take(at, 1), per.take_integer(at)
            action_format = per.take_enumerated(at, 2, _ROOT_FORMATS) + 1
            per.require(at, action_format <= 5, Refusal.UNKNOWN_FORMAT)
            if style != action_format:
                raise InputError(f"a KPM action of style {style} cannot have format {action_format}")
            if style <= _ROOT_FORMATS:
                action = cls._take_format(at, style)
            else:
                outside = per.enter(at)
                action = cls._take_format(at, style)
                per.finish(at)
                per.leave(at, outside)
            skip_additions(at, extended)
        return action

    def encode(self) -> bytes:
        self._check_style()
        with fields.writing("action definition") as at:
            put(at, 0, 1)
            fields.put_integer(at, self.style)
            if self.style <= _ROOT_FORMATS:
                put(at, self.style - 1, 3)
                self._put_format(at)
            else:
                put(at, 0x80 | self.style - 1 - _ROOT_FORMATS, 8)
                with fields.writing("action definition") as inner:
                    self._put_format(inner)
                fields.put_open(at, inner.data)
        return bytes(at.data)

    def _check_style(self) -> None:
        if not 1 <= self.style <= 5:
            raise InputError(f"KPM has report styles 1 to 5, not {self.style}")
        if not self.names:
            raise InputError("a KPM action needs at least one measurement")
        if bool(self.conditions) != (self.style in (3, 4)):
            raise InputError("KPM actions of styles 3 and 4 need a condition, and the others take none")
        if min(len(self.ues), 2) != {2: 1, 5: 2}.get(self.style, 0):
            raise InputError("a KPM action of style 2 needs one UE, of style 5 two or more, and the others take none")

    @classmethod
    def _take_format(cls, at: Cursor, style: int) -> Self:
        if style in (1, 3):
            return cls._take_measurements(at, style)
        extended = take(at, 1)
        conditions, ues = [], []
        if style == 2:
            ues.append(take_ue(at))
        else:
            for _ in range(take_condition_count(at) if style == 4 else per.take_count(at) + 1):
                item_extended = take(at, 1)
                if style == 4:
                    conditions.append(as_condition(at, take_test(at)))
                else:
                    ues.append(take_ue(at))
                skip_additions(at, item_extended)
        action = cls._take_measurements(at, style)
        skip_additions(at, extended)
        return replace(action, conditions=tuple(conditions), ues=tuple(ues))

    @classmethod
    def _take_measurements(cls, at: Cursor, style: int) -> Self:
        extended, has_cell = take(at, 1), take(at, 1)
        names, conditions = _take_conditional_names(at) if style == 3 else (fields.take_names(at), ())
        granularity_ms = fields.take_period_ms(at)
        cell = _take_cell(at) if has_cell else None
        skip_additions(at, extended)
        return cls(style, names, granularity_ms, conditions, cell=cell)

    def _put_format(self, at: Cursor) -> None:
        if self.style == 2:
            put(at, 0, 1)
            put_ue(at, int(self.ues[0]), False)
        elif self.style == 4:
            put(at, 0, 1)
            fields.put_count(at, len(self.conditions))
            for condition in self.conditions:
                put(at, 0, 1)
                put_test(at, condition)
        elif self.style == 5:
            put(at, 0, 1)
            fields.put_count(at, len(self.ues), least=2)
            for ue in self.ues:
                put(at, 0, 1)
                put_ue(at, int(ue), False)
        put(at, self.cell is not None, 2)
        if self.style == 3:
            fields.put_count(at, len(self.names))
            for name in self.names:
                put(at, 0, 1)
                fields.put_measurement(at, name)
                put_conditions(at, self.conditions)
        else:
            fields.put_names(at, self.names)
        fields.put_period_ms(at, self.granularity_ms)
        if self.cell is not None:
            _put_cell(at, self.cell)


def _take_conditional_names(at: Cursor) -> tuple[tuple[str, ...], tuple[Condition, ...]]:
    names, conditions = [], []
    for _ in range(per.take_count(at)):
        extended = take(at, 1)
        names.append(fields.name_at(at.data, take_measurement(at)))
        found = [take_condition(at) for _ in range(take_condition_count(at))]
        conditions += [as_condition(at, test) for test in found if test[0] != ABSENT]
        skip_additions(at, extended)
    return tuple(names), tuple(dict.fromkeys(conditions))


def _take_cell(at: Cursor) -> Cell:
    choice = per.take_enumerated(at, 1, 2)
    per.require(at, choice < 2, Refusal.UNKNOWN_FORMAT)
    extended = take(at, 1)
    cell = Cell(per.take_aligned(at, 24).to_bytes(3), take(at, 28 if choice else 36), nr=choice == 0)
    skip_additions(at, extended)
    return cell


def _put_cell(at: Cursor, cell: Cell) -> None:
    bits = 36 if cell.nr else 28
    if len(cell.plmn) != 3 or not 0 <= cell.identity < 1 << bits:
        raise InputError(f"a cell has a PLMN of 3 bytes and an identity of {bits} bits")
    put(at, (not cell.nr) << 1, 3)
    fields.put_bytes(at, cell.plmn)
    put(at, cell.identity, bits)
