"""The decorators for compiled functions. Numba takes long to import, so that waits for a call."""

import threading
import zlib
from collections.abc import Callable
from enum import EnumType
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

_KERNELS: list[_Kernel] = []
_LOADING = threading.Lock()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For Python to call, with the types in its annotations, and for kernels. It frees the GIL.

    Nothing checks its indices, unless NUMBA_BOUNDSCHECK=1. Numba cannot follow `:=` in a loop.
    """
    _KERNELS.append(compiled := _Kernel(function))
    return cast(Function, compiled)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Copied into each kernel that calls it, with any types. Python calls it as plain Python."""
    return cast(Function, _Inner(function))


def load_kernels() -> None:
    """All that have been imported, so that none holds up a later frame."""
    with _LOADING:
        for compiled in _KERNELS:
            compiled.call = compiled.dispatcher


class _Inner(partial[Any]):
    @cached_property
    def dispatcher(self) -> Any:
        from oddwatch.kernels.compiling import compile_inner

        return compile_inner(self.func)

    @cached_property
    def fingerprint(self) -> int:
        """Of all that is compiled into it. Numba's cache looks at its own file alone."""
        code, names = self.func.__code__, self.func.__globals__
        parts: list[object] = [code.co_code, code.co_consts, code.co_names]
        for used in map(names.get, code.co_names):
            match used:
                case int() | float() | tuple() | np.dtype():
                    parts.append(used)
                case EnumType():
                    parts.append(list(used))
                case np.ndarray():
                    parts.append(zlib.crc32(used))
                case _Kernel():  # it is called by its symbols, which each compilation makes anew
                    overloads = used.dispatcher.overloads.values()
                    parts += [used.fingerprint, *(one.fndesc.mangled_name for one in overloads)]
                case _Inner():
                    parts.append(used.fingerprint)
        return zlib.crc32(repr(parts).encode())

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks of a name that a kernel uses."""
        return self.dispatcher._numba_type_


class _Kernel(_Inner):
    call: Any = None

    def __call__(self, /, *arguments: object) -> Any:
        if self.call is None:
            load_kernels()
        return self.call(*arguments)

    @cached_property
    def dispatcher(self) -> Any:
        from oddwatch.kernels.compiling import compile_kernel

        return compile_kernel(self.func, self.fingerprint)
