"""The indication header, of which only the time stamp matters. Each stack writes it in its own way."""

import math

from jamwatch.oran.kpm.kernels.per import (
    Cursor,
    align,
    portable,
    require,
    skip_additions,
    take,
    take_aligned,
    take_text,
)
from jamwatch.oran.kpm.kernels.refusals import Refusal

NTP_TO_UNIX_S = 2_208_988_800
WORD = 1 << 32
_LONGEST_TEXTS = (15, 400, 8, 32)
_YEAR_2017_S, _YEAR_2040_S = 1_483_228_800, 2_208_988_800
_YEAR_2053_S = 2_619_302_400
_YEAR_2112_HIGH_WORD = 1 << 20


@portable
def take_stamp(at: Cursor, prefers_ntp: bool) -> float:
    """Unix seconds, or NaN. Nothing tells the stamp's width, so we keep the one that uses up the header exactly."""
    start, end = at.position, at.end
    # Encoders also differ on whether an empty text is padded to a byte.
    for stamp_words, pads_empty in ((2, False), (1, False), (2, True), (1, True)):
        at.position, at.end = start, end
        first, second = _try_header(at, stamp_words, pads_empty)
        if first >= 0:
            return _long_stamp_s(first, second, prefers_ntp) if stamp_words == 2 else _short_stamp_s(first)
    return math.nan


@portable
def _try_header(at: Cursor, stamp_words: int, pads_empty: bool) -> tuple[int, int]:
    try:
        return _take_header(at, stamp_words, pads_empty)
    except Exception:  # Compiled code can catch nothing narrower.
        at.refusal = 0
        return -1, -1


@portable
def _take_header(at: Cursor, stamp_words: int, pads_empty: bool) -> tuple[int, int]:
    outer_extended = take(at, 1)
    require(at, take(at, 1) == 0, Refusal.UNKNOWN_FORMAT)
    extended, present = take(at, 1), take(at, 4)
    first = take_aligned(at, 32)
    second = take(at, 32 * (stamp_words - 1))
    for index in range(4):
        if present & (8 >> index):
            take_text(at, 0, _LONGEST_TEXTS[index])
            if pads_empty:
                align(at)
    skip_additions(at, extended)
    skip_additions(at, outer_extended)
    align(at)
    require(at, at.position == at.end, Refusal.LEFT_OVER)
    return first, second


@portable
def _long_stamp_s(first: int, second: int, prefers_ntp: bool) -> float:
    """NTP, as the standard and srsRAN have it, or OAI's microseconds with the low word first."""
    ntp_s = (first - NTP_TO_UNIX_S) % WORD
    could_be_ntp = ntp_s < _YEAR_2053_S
    if second < _YEAR_2112_HIGH_WORD and not (prefers_ntp and could_be_ntp):
        return (second * WORD + first) / 1e6
    return ntp_s + second / WORD if could_be_ntp else math.nan


@portable
def _short_stamp_s(word: int) -> float:
    """OAI's little-endian Unix seconds; failing that, big-endian Unix or NTP seconds."""
    swapped = (word & 0xFF) << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24
    for seconds in (swapped, word, (word - NTP_TO_UNIX_S) % WORD):
        if _YEAR_2017_S <= seconds < _YEAR_2040_S:
            return float(seconds)
    return float(swapped)
