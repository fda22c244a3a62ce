"""The RAN function definition, in which a node says what it can report."""

from dataclasses import dataclass
from typing import Self

from jamwatch.errors import InputError
from jamwatch.oran.kpm import fields
from jamwatch.oran.kpm.kernels.per import (
    Cursor,
    put,
    require,
    skip_additions,
    take,
    take_count,
    take_extensible,
    take_index,
    take_integer,
)
from jamwatch.oran.kpm.kernels.refusals import Refusal

OID_V2 = "1.3.6.1.4.1.53148.1.2.2.2"
OID_V3 = "1.3.6.1.4.1.53148.1.3.2.2"
MESSAGE_FORMAT_OF_STYLE = {1: 1, 2: 1, 3: 2, 4: 3, 5: 3}

_CONTAINER_LAYOUT_NAME = "ORAN-WG3-KPM"
_LONGEST_OID = 1000
_STYLE_TITLES = {
    1: "E2 Node Measurement",
    2: "E2 Node Measurement for a single UE",
    3: "Condition-based, UE-level E2 Node Measurement",
    4: "Common Condition-based, UE-level Measurement",
    5: "E2 Node Measurement for multiple UEs",
}


@dataclass(frozen=True)
class ReportStyle:
    style: int
    names: tuple[str, ...]


@dataclass(frozen=True)
class FunctionDefinition:
    styles: tuple[ReportStyle, ...]
    oid: str = OID_V3
    short_name: str = "ORAN-E2SM-KPM"
    description: str = "KPM Monitor"

    def names(self, style: int) -> tuple[str, ...]:
        """What the node offers in a style; nothing if it lacks the style."""
        return next((offer.names for offer in self.styles if offer.style == style), ())

    @property
    def prefers_ntp(self) -> bool:
        """How to read an 8-byte stamp that could be either: only OAI writes microseconds, under the 3.00 OID."""
        return self.oid != OID_V3

    @classmethod
    def decode(cls, data: bytes) -> Self:
        with fields.reading(data, "function definition") as at:
            extended, has_triggers, has_reports = take(at, 1), take(at, 1), take(at, 1)
            short_name, oid, description = _take_function_name(at)
            for _ in range(take_index(at, 6, 63) + 1 if has_triggers else 0):
                _skip_trigger_style(at)
            styles = tuple(_take_report_style(at) for _ in range(take_index(at, 6, 63) + 1 if has_reports else 0))
            skip_additions(at, extended)
        return cls(styles, oid, short_name, description)

    def encode(self) -> bytes:
        with fields.writing("function definition") as at:
            put(at, 0b01100 if self.styles else 0b01000, 5)
            fields.put_text(at, self.short_name)
            fields.put_text(at, self.oid, _LONGEST_OID)
            fields.put_text(at, self.description)
            put(at, 0, 6)
            _put_style_start(at, 1, "Periodic Report", 1)
            if self.styles:
                require(at, len(self.styles) <= 63, Refusal.OUT_OF_RANGE)
                put(at, len(self.styles) - 1, 6)
            for offer in self.styles:
                _put_report_style(at, offer)
        return bytes(at.data)


def _take_function_name(at: Cursor) -> tuple[str, str, str]:
    extended, has_instance = take(at, 1), take(at, 1)
    short_name = fields.take_text(at)
    if short_name == _CONTAINER_LAYOUT_NAME:
        raise InputError(
            f"the node's function {short_name} has the container-based layout of ns-O-RAN and KPM 1; "
            "Jamwatch reads KPM 2.03 and 3.00"
        )
    oid, description = fields.take_text(at, _LONGEST_OID), fields.take_text(at)
    if has_instance:
        take_integer(at)
    skip_additions(at, extended)
    return short_name, oid, description


def _take_style_start(at: Cursor) -> tuple[int, int]:
    """The extension bit and the number of a style; its title and format are passed over."""
    extended, style = take(at, 1), take_integer(at)
    fields.take_text(at)
    take_integer(at)
    return extended, style


def _skip_trigger_style(at: Cursor) -> None:
    extended, _ = _take_style_start(at)
    skip_additions(at, extended)


def _take_report_style(at: Cursor) -> ReportStyle:
    extended, style = _take_style_start(at)
    names = []
    for _ in range(take_count(at)):
        item_extended, has_number = take(at, 1), take(at, 1)
        names.append(fields.take_text(at))
        if has_number:
            take_extensible(at, 16, 1)
        skip_additions(at, item_extended)
    take_integer(at)
    take_integer(at)
    skip_additions(at, extended)
    return ReportStyle(style, tuple(names))


def _put_style_start(at: Cursor, style: int, title: str, format_number: int) -> None:
    put(at, 0, 1)
    fields.put_integer(at, style)
    fields.put_text(at, title)
    fields.put_integer(at, format_number)


def _put_report_style(at: Cursor, offer: ReportStyle) -> None:
    require(at, offer.style in _STYLE_TITLES, Refusal.OUT_OF_RANGE)
    _put_style_start(at, offer.style, _STYLE_TITLES[offer.style], offer.style)
    fields.put_count(at, len(offer.names))
    for name in offer.names:
        put(at, 0, 2)
        fields.put_text(at, name)
    fields.put_integer(at, 1)
    fields.put_integer(at, MESSAGE_FORMAT_OF_STYLE[offer.style])
