"""Finds the text that names a time zone in a column's title or in a remark, whether or not that zone is known."""

import re
from collections.abc import Iterable

from jamwatch.logs.parsing.units import BRACKETS
from jamwatch.logs.schedule.zones import ABBREVIATIONS, REGIONS, zone_named

_SIGN = r"[+\-\N{MINUS SIGN}\N{EN DASH}]"
# WEST is more often a sector.
_ABBREVIATION = "|".join(name for name in ABBREVIATIONS if name not in ("WEST", "WET"))
# What names a zone beyond doubt, even in a sentence.
_MENTION = re.compile(
    rf"(?<![A-Za-z])(?:(?i:UTC|GMT)(?:\s?{_SIGN}\s?\d[\d:.]*(?<=\d))?|(?i:{REGIONS})/[\w/+-]+"
    rf"|{_ABBREVIATION}|IST|CST|BST|MES?Z|(?i:local time))(?![A-Za-z])"
)
_OFFSET = re.compile(rf"{_SIGN}\d\d:\d\d")
_TITLE_ENDING = re.compile(rf"(?:[ _]|(?<=[a-z])(?=[A-Z]))((?i:local|utc|gmt|{_ABBREVIATION})|{_OFFSET.pattern})$")
_DECLARED = re.compile(r"(?i)\b(?:time ?zone|tz)\W{1,3}?([\w+-][\w/:+-]*)")
# Any other name in a time's brackets is taken for a place, such as Munich, and so is asked about.
_PLACE = re.compile(r"(?i:local.*|.*[a-z] time|.*zeit)|[A-Z][A-Za-z ]*|[+-]\d.*")
_NO_PLACE = re.compile(r"(?i)unix|epoch|clock|date|iso|plan|actual|approx|sec|hour|clusive|^(am|pm|[ymdhs ]+|[un]s)$")
_AFTER_A_CLOCK = re.compile(r"\d:\d\d\s?$")


def zone_in_title(title: str) -> str:
    if mentions := _MENTION.findall(title):
        return _most_exact(mentions)
    if ending := _TITLE_ENDING.search(title):
        return ending[1]
    for text in map(str.strip, BRACKETS.findall(title)):
        if not _NO_PLACE.search(text) and (_PLACE.fullmatch(text) or zone_named(text)):
            return str(text)
    return ""


def without_zone(title: str) -> str:
    if "offset" in title.lower():
        return title
    return _TITLE_ENDING.sub("", _MENTION.sub("", title).strip()).removesuffix(" in")


def zone_in_remarks(remarks: Iterable[str]) -> str:
    """If they name several zones, the text names none, and the user is asked."""
    found: dict[object, str] = {}
    for text in remarks:
        # In "Exported 09:00 UTC", the zone is that of another time.
        mentions = _MENTION.finditer(text)
        named = [
            each[0] for each in mentions if not _AFTER_A_CLOCK.search(text, max(each.start() - 6, 0), each.start())
        ]
        if named := named or [declared for declared in _DECLARED.findall(text) if zone_named(declared)]:
            found.setdefault(zone_named(exact := _most_exact(named)) or exact, exact)
    return " or ".join(found.values())


def is_surely_a_zone(text: str) -> bool:
    return bool(_MENTION.fullmatch(text) or _OFFSET.fullmatch(text))


def _most_exact(mentions: list[str]) -> str:
    """Of "local time, CET (UTC+1)", the offset."""
    return max(mentions, key=lambda text: (zone_named(text) is not None, "/" in text, len(text)))
