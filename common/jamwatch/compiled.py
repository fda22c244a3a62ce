"""The Numba decorators that the project uses. Python calls a kernel, and a kernel calls helpers."""

import gc
import logging
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import codegen, compiler, event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk.

    Numba notices edits only to the kernel's own file, so the cache's name also carries a digest of the files
    beside it, of the files that all kernels share, and of the bounds-check switch.
    """
    folder = Path(function.__code__.co_filename).parent
    function.__qualname__ += f"_{_digest(folder):08x}_{numba.config.BOUNDSCHECK or 0}"
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function))


def helper(**options: Any) -> Callable[[Function], Function]:
    """A decorator for functions that are compiled as part of each kernel that calls them, with Numba's options.

    If Python calls such a function, it runs as plain Python and compiles nothing.
    """
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "pipeline_class": _HelperCompiler}
    return cast(Callable[[Function], Function], register_jitable(**options))


def compiled(function: Function) -> Function:
    """A helper in which dividing by zero gives infinity or NaN, as it does in NumPy."""
    return helper(error_model="numpy")(function)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a step that a kernel takes for every report. It cannot make an array.

    Calls, and counting the references to the arrays passed in them, would take most of the kernel's time.
    """
    return helper(error_model="numpy", forceinline=True, _nrt=False, no_rewrites=True)(function)


@cache
def _digest(folder: Path) -> int:
    package = Path(__file__).parent
    shared = [package / name for name in ("compiled.py", "logs/channels.py", "sem/ensemble.py")]
    sources = [*sorted(folder.rglob("*.py")), *shared]
    return zlib.crc32(b"".join(source.read_bytes() for source in sources))


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A helper's LLVM code, which is only ever linked into its callers."""

    def finalize(self) -> None:
        for callee in dict.fromkeys(self._linking_libraries):
            self._final_module.link_in(callee._get_module_for_linking(), preserve=True)
        self._finalized = True


class _HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    """Leaves optimising a helper, and making its machine code, to the kernel.

    By default Numba does both for every function, together with all that it calls. A helper that is five calls deep
    would go through LLVM six times, and only the kernel's copy of it would ever run.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        context = self.state.targetctx
        self.state.library = _HelperLibrary(context.codegen(), "helper")
        # Numba never calls a helper's entry point. It needs only a unique built-in method, as a key to its code.
        self.state.targetctx = context.subtarget(get_executable=lambda *_: object().__sizeof__)


class _WhileCompiling(event.Listener):  # type: ignore[misc]
    """Numba calls this around each function that it really compiles, and not for a kernel that it finds cached."""

    def on_start(self, started: Any) -> None:
        if kernel_name := _kernel_name(started):
            _announce(f"Compiling {kernel_name}, which later runs will find cached.")
            # The compiler makes millions of objects, and at the usual threshold garbage collection slows it by a tenth.
            self._usual_thresholds = gc.get_threshold()
            gc.set_threshold(100_000)

    def on_end(self, ended: Any) -> None:
        if _kernel_name(ended):
            gc.set_threshold(*self._usual_thresholds)


def _kernel_name(compile_event: Any) -> str | None:
    """The name of the function that is compiled, unless it has no cache and so is a helper."""
    dispatcher = compile_event.data["dispatcher"]
    return f"{dispatcher.py_func.__module__}.{dispatcher.py_func.__name__}" if dispatcher.stats.cache_path else None


def _announce(line: str) -> None:
    """A service's standard error is JSON lines unless it is a terminal, so there the line goes through its log."""
    log = logging.getLogger("jamwatch")
    if log.hasHandlers() and not sys.stderr.isatty():
        log.info(line)
    else:
        print(line, file=sys.stderr, flush=True)


event.register("numba:compile", _WhileCompiling())
