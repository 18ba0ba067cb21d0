"""The decorators for compiled functions. Numba takes long to import, so that waits for a call."""

import threading
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, cast

_KERNELS: list[Kernel] = []
_LOADING = threading.Lock()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For Python to call, with the types in its annotations, and for kernels. It frees the GIL.

    Nothing checks its indices, unless NUMBA_BOUNDSCHECK=1. Numba cannot follow `:=` in a loop.
    """
    _KERNELS.append(compiled := Kernel(function))
    return cast(Function, compiled)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Copied into each kernel that calls it, with any types. Python calls it as plain Python."""
    return cast(Function, Inner(function))


def load_kernels() -> None:
    """All that have been imported, so that none holds up a later frame."""
    with _LOADING:
        for compiled in _KERNELS:
            compiled.call = compiled.dispatcher


class Inner(partial[Any]):
    @cached_property
    def dispatcher(self) -> Any:
        from oddwatch.kernels.compiling import compile_inner

        return compile_inner(self.func)

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks of a name that a kernel uses."""
        return self.dispatcher._numba_type_


class Kernel(Inner):
    call: Any = None

    def __call__(self, /, *arguments: object) -> Any:  # type: ignore[override]
        if self.call is None:
            load_kernels()
        return self.call(*arguments)

    @cached_property
    def dispatcher(self) -> Any:
        from oddwatch.kernels.compiling import compile_kernel

        return compile_kernel(self.func)
