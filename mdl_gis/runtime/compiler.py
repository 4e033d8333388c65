"""How hot loops run: compiled by Numba, or as the same source where Numba is missing.

A kernel allocates nothing and never divides by zero, so both ways give the same result. Without allocation
Numba needs no reference counting, which shortens compilation and makes records of arrays free to pass.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import logging
import math
import os
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .collector import without_collector
from .imports import hidden

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record", bound=type)

COMPILED = False
if not os.environ.get("MDL_GIS_NO_NUMBA"):
    with contextlib.suppress(ImportError), hidden("scipy"):
        import numba.core.caching
        import numba.core.event
        import numba.extending

        COMPILED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]

#: A process that compiles one package for another leaves the kernels outside it as they are.
only_in = ""

COMPILING = "Compiling mdl-gis for these options, once. Later runs reuse the result."

#: Masking an index with this tells the compiler that it does not count from the end.
AS_INDEX = 0x7FFFFFFF

_SETTINGS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED: Any = {"forceinline": True, **_SETTINGS}
_METHODS: set[str] = set()
_DISPATCHERS: dict[Callable[..., Any], Any] = {}
_MAKING = threading.Lock()


@functools.cache
def _source_stamp() -> str:
    """Numba's cache notices a change in the kernel's own file only, so its name carries all of the package's."""
    stamp = 0
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        stamp = zlib.crc32(file.read_bytes(), stamp)
    return f"{stamp:08x}"


def _as_views(value: Any) -> Any:
    """Memory views index several times faster than arrays, and yield Python's own numbers."""
    if isinstance(value, np.ndarray):
        return memoryview(value) if value.flags.c_contiguous and value.flags.aligned else value  # type: ignore[arg-type]
    if hasattr(value, "_fields"):
        return type(value)(*map(_as_views, value))
    return value.item() if isinstance(value, np.generic) else value


def kernel(function: Function) -> Function:
    """A loop that Python calls. It releases the GIL, and is cached on disk where a folder is writable."""
    if not COMPILED or not function.__module__.startswith(only_in):

        @functools.wraps(function)
        def uncompiled(*arguments: Any) -> Any:
            return function(*map(_as_views, arguments))

        return uncompiled  # type: ignore[return-value]

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if function not in _DISPATCHERS:
            with _MAKING:
                _DISPATCHERS[function] = _DISPATCHERS.get(function) or _dispatcher(function)
        return _DISPATCHERS[function](*arguments)

    return call  # type: ignore[return-value]


def _dispatcher(function: Callable[..., Any]) -> Any:
    """Made on the first call, as a run uses few of the kernels."""
    function.__qualname__ = f"{function.__name__}_{_source_stamp()}"
    compiled: Any = numba.njit(nogil=True, **_SETTINGS)(function)
    with contextlib.suppress(RuntimeError, OSError):
        compiled._cache = _ForgivingCache(function)
    return compiled


def inner(function: Function) -> Function:
    """A function that kernels call. From Python it stays plain Python."""
    return numba.extending.register_jitable(**_SETTINGS)(function) if COMPILED else function


def inlined(function: Function) -> Function:
    """An inner function so hot that the call itself would show."""
    return numba.extending.register_jitable(**_INLINED)(function) if COMPILED else function


def record(kind: Record) -> Record:
    """A NamedTuple whose methods kernels can call. A kernel is compiled anew for each kind that it is given."""
    for name, member in vars(kind).items():
        if COMPILED and inspect.isfunction(member) and not name.startswith("_") and name not in _METHODS:
            _METHODS.add(name)
            _let_kernels_call(member)
    return kind


def _let_kernels_call(method: Callable[..., Any]) -> None:
    """Numba takes one overload for each name, so all methods of one name must have the same parameters."""

    @functools.wraps(method)
    def of_own_kind(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, method.__name__, None)

    settings: Any = {"jit_options": _INLINED, "strict": False}
    numba.extending.overload_method(numba.types.BaseNamedTuple, method.__name__, **settings)(of_own_kind)


def frexp(x: float) -> tuple[float, int]:
    """`math.frexp` for a positive, normal number. Compiled it is bit arithmetic, which can be vectorized."""
    return math.frexp(x)


if COMPILED:

    class _ForgivingCache(numba.core.caching.FunctionCache):
        """A cache only saves time. If it is damaged it is written anew, and if it cannot be written, not at all."""

        def load_overload(self, *arguments: Any) -> Any:
            try:
                # Numba's own method first imports all that compiling needs, which takes longer than a small run.
                return self._load_overload(*arguments)
            except Exception:  # Unpickling damaged bytes can raise anything.
                with contextlib.suppress(OSError):
                    self.flush()
                return None

        def save_overload(self, *arguments: Any) -> None:
            with contextlib.suppress(Exception):
                super().save_overload(*arguments)

    class _Announcer(numba.core.event.Listener):
        """Says once why the first run is slow, and keeps the collector out of it, which would add an eighth."""

        said, depth, pause = False, 0, contextlib.ExitStack()

        def on_start(self, event: Any) -> None:
            if not self.depth and event.data["dispatcher"].__module__.startswith("mdl_gis."):
                self.pause.enter_context(without_collector())
                if not self.said:
                    self.said = True
                    logging.getLogger("mdl_gis").warning(COMPILING)
            self.depth += 1

        def on_end(self, event: Any) -> None:
            self.depth -= 1
            if not self.depth:
                self.pause.close()

    numba.core.event.register("numba:compile", _Announcer())

    @numba.extending.overload(frexp, jit_options=_INLINED)
    def _frexp_from_bits(x):  # type: ignore[no-untyped-def]
        def from_bits(x):  # type: ignore[no-untyped-def]
            bits = np.float64(x).view(np.int64)
            return np.int64(bits & (1 << 52) - 1 | 1022 << 52).view(np.float64), (bits >> 52) - 1022

        return from_bits
