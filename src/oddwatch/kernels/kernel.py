"""The decorators for compiled functions. Numba takes long to import, so that waits for a call."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

_KERNELS: list[_Compiled] = []
_LOADING = threading.Lock()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For Python and other kernels to call, with the types in its annotations. It frees the GIL.

    Nothing checks its indices, unless NUMBA_BOUNDSCHECK=1. Numba cannot follow `:=` in a loop.
    """
    _KERNELS.append(compiled := _Compiled(function))
    return cast(Function, compiled)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """For kernels alone to call, with any types."""
    return cast(Function, _Compiled(function))


def load_kernels() -> None:
    """All that have been imported, so that none holds up a later frame."""
    with _LOADING:
        for compiled in _KERNELS:
            compiled.call = compiled.dispatcher


class _Compiled:
    def __init__(self, source: Callable[..., Any]) -> None:
        self.source = source
        self.call: Any = None

    def __call__(self, *arguments: object) -> Any:
        if self.call is None:
            load_kernels()
        return self.call(*arguments)

    @cached_property
    def dispatcher(self) -> Any:
        from oddwatch.kernels.compiling import compile_inner, compile_kernel

        return (compile_kernel if self in _KERNELS else compile_inner)(self.source)

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks of a name that a kernel uses."""
        return self.dispatcher._numba_type_
