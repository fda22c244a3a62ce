"""The Numba decorators that the project uses."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a function that kernels call. It is cached as part of each of them."""
    return cast(Function, numba.njit(error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """Like `compiled`, for a step that a kernel takes for every report. It cannot make an array.

    Calls, and counting the references to the arrays passed in them, would take most of the kernel's time.
    """
    return cast(Function, register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk.

    Numba notices edits only to the kernel's own file, so the cache's name also carries a digest of the files
    beside it, of the tables and equations that kernels share, and of the bounds-check switch.
    """
    folder = Path(function.__code__.co_filename).parent
    function.__qualname__ += f"_{_digest(folder):08x}_{numba.config.BOUNDSCHECK or 0}"
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


@cache
def _digest(folder: Path) -> int:
    package = Path(__file__).parent
    sources = [*sorted(folder.rglob("*.py")), package / "logs" / "channels.py", package / "sem" / "ensemble.py"]
    return zlib.crc32(b"".join(source.read_bytes() for source in sources))
