"""REAL values (ITU-T X.690, 8.5): binary in base 2, 8 or 16, decimal text, and the special values."""

import math

from jamwatch.oran.kpm.kernels.per import (
    Cursor,
    byte_count,
    portable,
    put,
    put_aligned,
    require,
    take,
    take_length,
    take_signed,
)
from jamwatch.oran.kpm.kernels.refusals import Refusal

_INFINITY, _MINUS_INFINITY, _NAN, _MINUS_ZERO = 0x40, 0x41, 0x42, 0x43
_SPACE, _PLUS, _COMMA, _MINUS, _POINT, _ZERO, _NINE, _UPPER_E, _LOWER_E = b" +,-.09Ee"


@portable
def take_real(at: Cursor) -> float:
    size = take_length(at)
    if size == 0:
        return 0.0
    first = take(at, 8)
    if first & 0x80:
        return _take_binary(at, first, size - 1)
    if 1 <= first <= 3:
        return _take_decimal(at, size - 1)
    require(at, size == 1 and _INFINITY <= first <= _MINUS_ZERO, Refusal.BAD_REAL)
    return (math.inf, -math.inf, math.nan, -0.0)[first - _INFINITY]


@portable
def _take_binary(at: Cursor, first: int, size: int) -> float:
    base, scale, exponent_size = first >> 4 & 3, first >> 2 & 3, (first & 3) + 1
    if exponent_size == 4:
        exponent_size = take(at, 8)
        size -= 1
    require(at, base < 3 and exponent_size < size, Refusal.BAD_REAL)
    exponent = take_signed(at, exponent_size) * (1, 3, 4)[base] + scale
    mantissa = 0
    for _ in range(size - exponent_size):
        byte = take(at, 8)
        if mantissa >> 55:
            # Past a double's precision a byte only breaks a tie in rounding.
            mantissa |= byte != 0
            exponent += 8
        else:
            mantissa = mantissa << 8 | byte
    exponent = max(-2000, min(exponent, 2000))
    if exponent > 900:
        # Overflow is infinity in a product, but an exception in Python's ldexp.
        value = math.ldexp(float(mantissa), 900) * math.ldexp(1.0, min(exponent - 900, 900))
    else:
        value = math.ldexp(float(mantissa), exponent)
    return -value if first & 0x40 else value


@portable
def _take_decimal(at: Cursor, size: int) -> float:
    mantissa = shift = exponent = digits = 0
    sign = exponent_sign = 0
    after_point = in_exponent = False
    for _ in range(size):
        letter = take(at, 8)
        if _ZERO <= letter <= _NINE:
            digits += 1
            if in_exponent:
                exponent = min(exponent * 10 + letter - _ZERO, 99999)
            elif mantissa < 100_000_000_000_000_000:
                mantissa = mantissa * 10 + letter - _ZERO
                shift -= after_point
            else:
                shift += not after_point
        elif letter in (_PLUS, _MINUS):
            require(
                at, digits == 0 and (exponent_sign if in_exponent else sign + 2 * after_point) == 0, Refusal.BAD_REAL
            )
            if in_exponent:
                exponent_sign = -1 if letter == _MINUS else 1
            else:
                sign = -1 if letter == _MINUS else 1
        elif letter in (_POINT, _COMMA):
            require(at, not (after_point or in_exponent), Refusal.BAD_REAL)
            after_point = True
        elif letter in (_UPPER_E, _LOWER_E):
            require(at, digits > 0 and not in_exponent, Refusal.BAD_REAL)
            in_exponent, digits = True, 0
        else:
            require(at, letter == _SPACE and digits == 0 and not in_exponent, Refusal.BAD_REAL)
    require(at, digits > 0, Refusal.BAD_REAL)
    power = max(-600, min(shift + (-exponent if exponent_sign < 0 else exponent), 600))
    # Small powers of ten are exact, so dividing by one rounds correctly where multiplying by its inverse does not.
    near, far = math.pow(10.0, min(abs(power), 300)), math.pow(10.0, max(abs(power) - 300, 0))
    value = mantissa / near / far if power < 0 else mantissa * near * far
    return -value if sign < 0 else value


@portable
def put_real(at: Cursor, value: float) -> None:
    negative = math.copysign(1.0, value) < 0
    if math.isnan(value):
        put_aligned(at, 0x100 | _NAN, 16)
    elif math.isinf(value):
        put_aligned(at, 0x100 | (_MINUS_INFINITY if negative else _INFINITY), 16)
    elif value == 0:
        put_aligned(at, 0x100 | _MINUS_ZERO if negative else 0, 16 if negative else 8)
    else:
        fraction, exponent = math.frexp(abs(value))
        mantissa, exponent = int(fraction * (1 << 53)), exponent - 53
        for bits in (32, 16, 8, 4, 2, 1):
            if mantissa & ((1 << bits) - 1) == 0:
                mantissa >>= bits
                exponent += bits
        exponent_size, mantissa_size = 1 if -128 <= exponent < 128 else 2, byte_count(mantissa)
        put_aligned(at, 1 + exponent_size + mantissa_size, 8)
        put(at, (0xC0 if negative else 0x80) | (exponent_size - 1), 8)
        put(at, exponent, 8 * exponent_size)
        put(at, mantissa, 8 * mantissa_size)
