"""Arrow arrays from NumPy's and from strings. `pyarrow.array` would import pandas, a third of a second at start-up."""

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
    encoded = [name.encode() for name in names]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    strings = pa.StringArray.from_buffers(len(names), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))
    return pa.DictionaryArray.from_arrays(from_numbers(indices.astype(np.int32, copy=False), present), strings)
