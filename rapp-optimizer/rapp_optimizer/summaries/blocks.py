"""Packs one cell's summaries of one day into a block of a few bytes a minute.

Counts are exact, and levels are rounded to whole steps. Each field is stored as its change from the minute before,
which is usually a small number, and is then deflated with a Huffman code of its own.
"""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from jamwatch.summaries import COUNTS, SUMMARY_CHANNELS, Summaries

DAY_MINUTES = 1440

_STEPS = {"ul_snr": 0.25, "ul_rsrp": 1, "rsrp_mean": 1, "dl_sinr": 0.5, "cqi": 0.25, "ul_bler": 0.01, "dl_bler": 0.01}
_LOWEST_SNR_STEP_DB = 1
# Throughput spans many decades, so its steps are a share of its value: 9%.
_THROUGHPUT_STEPS_PER_OCTAVE = 8
_MISSING = -32768
_EXACT = ("ues", *COUNTS)
_FIELD_COUNT = 1 + len(_EXACT) + 1 + len(SUMMARY_CHANNELS)
_FIELD_BYTES = 4


def pack(summaries: Summaries) -> Iterator[tuple[str, bytes]]:
    """Each cell's name and block. The summaries must be of one day, and in the order that `merge` gives."""
    codes = _rounded(summaries)
    firsts = np.flatnonzero(np.diff(summaries.cell, prepend=-1)).tolist()
    changes = np.diff(codes, axis=1, prepend=np.int32(0))
    changes[:, firsts] = codes[:, firsts]
    # Zigzag coding makes small changes of either sign small numbers, so that three of their four bytes are zero.
    zigzag = (changes << 1 ^ changes >> 31).view(np.uint32)
    planes = np.stack([(zigzag >> 8 * byte).astype(np.uint8) for byte in range(_FIELD_BYTES)], axis=1)
    for first, end in zip(firsts, [*firsts[1:], len(summaries)], strict=False):
        yield summaries.cell_names[summaries.cell[first]], _deflated(planes[:, :, first:end])


def unpack(blocks: Sequence[tuple[str, int, bytes]]) -> Summaries:
    """Takes each block with its cell and day. Raises ValueError if one is damaged."""
    try:
        inflated = [np.frombuffer(zlib.decompress(block), np.uint8) for _, _, block in blocks]
    except zlib.error as error:
        raise ValueError(error) from None
    codes = np.concatenate([_codes(planes.reshape(_FIELD_COUNT, _FIELD_BYTES, -1)) for planes in inflated], axis=1)
    sizes = [len(planes) // (_FIELD_COUNT * _FIELD_BYTES) for planes in inflated]
    exact = dict(zip(_EXACT, codes[1 : 1 + len(_EXACT)].astype(np.int64), strict=True))
    steps = codes[1 + len(_EXACT) :]
    levels = np.where(steps == _MISSING, np.float32(np.nan), steps.astype(np.float32))
    means = levels[1:]
    for row, name in zip(means, SUMMARY_CHANNELS, strict=True):
        row[:] = row * _STEPS[name] if name in _STEPS else np.exp2(row / _THROUGHPUT_STEPS_PER_OCTAVE) - 1
    return Summaries(
        cell_names=[cell for cell, _, _ in blocks],
        cell=np.repeat(np.arange(len(blocks), dtype=np.int32), sizes),
        minute=np.repeat([day * DAY_MINUTES for _, day, _ in blocks], sizes) + codes[0],
        lowest_snr_db=levels[0] * _LOWEST_SNR_STEP_DB,
        means=means,
        # How many reports had each channel is not kept. Should more of a minute come late, all its reports count.
        samples=~np.isnan(means) * exact["reports"].astype(np.float32),
        **exact,
    )


def _rounded(summaries: Summaries) -> NDArray[np.int32]:
    levels = [summaries.lowest_snr_db / _LOWEST_SNR_STEP_DB]
    for row, name in zip(summaries.means, SUMMARY_CHANNELS, strict=True):
        levels.append(row / _STEPS[name] if name in _STEPS else np.log2(1 + row) * _THROUGHPUT_STEPS_PER_OCTAVE)
    steps = np.rint(levels)
    exact = [summaries.minute % DAY_MINUTES, *(getattr(summaries, name) for name in _EXACT)]
    return np.vstack([*exact, np.where(np.isfinite(steps), steps, _MISSING)], dtype=np.int32, casting="unsafe")


def _deflated(planes: NDArray[np.uint8]) -> bytes:
    if planes.shape[2] < 100:  # A code for each field would take more room than it saves.
        return zlib.compress(planes.tobytes(), 1)
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    fields = [deflater.compress(field.tobytes()) + deflater.flush(zlib.Z_BLOCK) for field in planes]
    return b"".join([*fields, deflater.flush()])


def _codes(planes: NDArray[np.uint8]) -> NDArray[np.int32]:
    zigzag = planes[:, 0].astype(np.uint32)
    for byte in range(1, _FIELD_BYTES):
        zigzag |= planes[:, byte].astype(np.uint32) << 8 * byte
    return np.cumsum((zigzag >> 1 ^ -(zigzag & 1)).view(np.int32), axis=1, dtype=np.int32)
