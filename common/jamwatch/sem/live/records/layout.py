"""The types that a record's field can have, and how a class of such fields becomes a NumPy type."""

from typing import Annotated, Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
# One record as plain Python sees it: `record["field"]` where a kernel has `record.field`.
Record = Any

Float64 = Annotated[float, "f8"]
Float32 = Annotated[float, "f4"]
Int64 = Annotated[int, "i8"]
Int32 = Annotated[int, "i4"]
UInt32 = Annotated[int, "u4"]
UInt8 = Annotated[int, "u1"]
Bool = Annotated[bool, "?"]


def layout(record: type) -> np.dtype[np.void]:
    """The widest fields come first, so that alignment wastes no room."""
    kinds = {name: np.dtype(hint.__metadata__[0]) for name, hint in get_type_hints(record, include_extras=True).items()}
    return np.dtype(sorted(kinds.items(), key=lambda field: -field[1].itemsize), align=True)
