"""Small random changes to bytes, of the kinds that upset binary and text parsers."""

EDGES = (
    *(bytes([byte]) for byte in b"\x00\x01\x3f\x40\x7f\x80\x81\xbf\xc0\xc1\xc4\xc5\xff\n\r\t ,;|\"'\\-.e{}[]:"),
    *(b"\x00\x00", b"\xff\xff", b"\x7f\xff", b"\xbf\xff", b"\x00" * 4, b"\xff" * 4, b"\x7f\xff\xff\xff", b"\xff" * 8),
    *(b"-1", b"0", b"1e999", b"nan", b"null", b"9" * 20, "é\N{ARABIC-INDIC DIGIT THREE}".encode()),
)
MAX_BYTES = 1 << 18


def mutate(data, other, rng):
    """One to four changes. Most keep the length, since a length field would refuse the rest at the door."""
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 1, 2, 2, 4))):
        at = rng.randrange(len(data) + 1)
        if rng.random() < 0.3:
            at = min(at, rng.randrange(64))
        span, kind = rng.choice((1, 1, 2, 4, 16, 64)), rng.randrange(12)
        if kind < 3 and at < len(data):
            data[at] ^= 1 << rng.randrange(8)
        elif kind == 3 and at < len(data):
            data[at] = (data[at] + rng.choice((-2, -1, 1, 2))) % 256
        elif kind == 4:
            data[at : at + span] = rng.randbytes(span)
        elif kind in (5, 6):
            edge = rng.choice(EDGES)
            data[at : at + len(edge)] = edge
        elif kind == 7:
            data[at:at] = rng.choice(EDGES)
        elif kind == 8:
            del data[at : at + span]
        elif kind == 9:
            data[at:at] = data[at : at + span] * rng.choice((1, 1, 3, 300))
        elif kind == 10:
            start = rng.randrange(len(other) + 1)
            data[at : at + span] = other[start : start + span]
        else:
            data[at:] = other[at:] if rng.random() < 0.5 else b""
    return bytes(data[:MAX_BYTES])
