"""Between Arrow and NumPy. `pyarrow.array` and `to_numpy` would import pandas, a third of a second at start-up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def from_numbers(numbers: NDArray[Any], present: NDArray[np.bool_] | None = None) -> pa.Array:
    validity = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def from_names(names: Sequence[str], indices: NDArray[Any], present: NDArray[np.bool_] | None = None) -> pa.Array:
    """The strings `names[indices]`, as a dictionary array."""
    return from_indices(from_strings(names), indices, present)


def from_strings(strings: Sequence[str]) -> pa.Array:
    encoded = [each.encode() for each in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(strings), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def from_indices(dictionary: pa.Array, indices: NDArray[Any], present: NDArray[np.bool_] | None = None) -> pa.Array:
    return pa.DictionaryArray.from_arrays(from_numbers(indices.astype(np.int32, copy=False), present), dictionary)


def to_numbers(column: pa.Array | pa.ChunkedArray, missing: float = np.nan) -> NDArray[Any]:
    """Numbers or booleans, with `missing` for nulls. The result may be a read-only view."""
    if pa.types.is_boolean(column.type):
        return to_numbers(column.cast(pa.uint8()), missing).astype(np.bool_)
    if not len(column):
        return np.zeros(0, column.type.to_pandas_dtype())
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    numbers = np.frombuffer(array.buffers()[1], array.type.to_pandas_dtype(), array.offset + len(array))[array.offset :]
    return np.where(to_numbers(array.is_null()), missing, numbers) if array.null_count else numbers
