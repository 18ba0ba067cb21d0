"""From a function and its annotations to machine code."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, get_args, get_origin

import numba
from numba import types
from numba.core import event

from oddwatch import arrays
from oddwatch.kernels import vectors
from oddwatch.kernels.cache import Cache, hide_code
from oddwatch.kernels.records import Records, dtype_of

_TYPES: dict[object, Any] = {
    bool: types.boolean,
    int: types.intp,
    float: types.float64,
    arrays.Pixels: types.uint8[:, ::1],
    arrays.Pyramid: types.uint8[:, :, ::1],
    arrays.Layer: types.int16[:, ::1],
    arrays.Flags: types.boolean[:, ::1],
    arrays.Labels: types.int32[:, ::1],
    arrays.Grid: types.float32[:, ::1],
    arrays.Grids: types.float32[:, :, ::1],
    arrays.Sums: types.float64[:, :, ::1],
    arrays.Packed: types.int16[:, :, ::1],
    arrays.Table: types.float64[:, ::1],
    arrays.Values: types.float32[::1],
    arrays.Indices: types.intp[::1],
}
# With these a loop can use vectors: a division need not check for zero, and a sum has no order.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": dict.fromkeys(("reassoc", "contract", "nsz"), True),
    "no_cfunc_wrapper": True,
}
_VECTORS = zlib.crc32(Path(vectors.__file__).read_bytes())
log = logging.getLogger(__name__)


class _Notice(event.Listener):  # type: ignore[misc]
    has_told = False

    def on_start(self, _: object) -> None:
        if not self.has_told:
            self.has_told = True
            log.warning("Compiling for this machine. It takes up to a minute, and is then kept.")

    def on_end(self, _: object) -> None:
        pass


_NOTICE = _Notice()


def compile_kernel(function: Callable[..., Any], fingerprint: int) -> Any:
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder can be written, so each run compiles
        dispatcher._cache = Cache(function, (fingerprint, _OPTIONS, _VECTORS))
    hints = (hint for name, hint in function.__annotations__.items() if name != "return")
    with event.install_listener("numba:compile", _NOTICE):
        for signature in product(*map(_types_of, hints)):
            dispatcher.compile(signature)
    if not isinstance(dispatcher._cache, Cache):
        for result in dispatcher.overloads.values():
            hide_code(result)
    dispatcher.disable_compile()
    return dispatcher


def compile_inner(function: Callable[..., Any]) -> Any:
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def _types_of(hint: object) -> list[Any]:
    if get_origin(hint) is Records:
        return [numba.from_dtype(dtype_of(*get_args(hint)))[::1]]
    return [_TYPES[one] for one in get_args(hint) or [hint]]
