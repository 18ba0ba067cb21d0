"""The decorators for compiled functions. Numba takes long to import, so that waits for a call."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

_UNLOADED: list[_Compiled] = []
_LOADING = threading.Lock()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For Python to call, with the types in its annotations. It releases the GIL.

    Nothing checks its indices, unless NUMBA_BOUNDSCHECK=1. Numba cannot follow `:=` in a loop.
    """
    _UNLOADED.append(compiled := _Compiled(function))
    return cast(Function, compiled)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """For kernels alone to call."""
    return cast(Function, _Compiled(function))


def load_kernels() -> None:
    """All that have been imported, so that none holds up a later frame."""
    with _LOADING:
        while _UNLOADED:
            from oddwatch.kernels.compiling import compile_kernel

            _UNLOADED[-1].machine_code = compile_kernel(_UNLOADED[-1].source)
            _UNLOADED.pop()


class _Compiled:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.source = function
        self.machine_code: Any = None

    def __call__(self, *arguments: object) -> Any:
        if self.machine_code is None:
            load_kernels()
        return self.machine_code(*arguments)

    @cached_property
    def _numba_type_(self) -> Any:
        """What Numba asks of a name that a kernel uses."""
        from oddwatch.kernels.compiling import type_of_inner

        return type_of_inner(self.source)
