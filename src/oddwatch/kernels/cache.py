"""Numba's cache of machine code, made quicker to read, and safe across upgrades."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from enum import EnumType
from functools import cache
from typing import Any

import numpy as np
from llvmlite.binding import parse_assembly
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from oddwatch.kernels.kernel import Inner, Kernel


class Cache(FunctionCache):  # type: ignore[misc]
    """Beside the source, or else in the user's cache folder, or in NUMBA_CACHE_DIR."""

    def __init__(self, function: Callable[..., Any], options: object) -> None:
        super().__init__(function)
        self._fingerprint = _fingerprint(function), repr(options)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs, which takes ten times as long."""
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # whatever became of the file, compiling replaces it
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        result.library._shared_module = _names_only(result.fndesc.llvm_cpython_wrapper_name)
        with suppress(OSError):  # a full disk must not stop a watch
            super().save_overload(signature, result)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), self._fingerprint


def _names_only(entry: str) -> Any:
    """In place of the kernel's code, which Numba would copy into each caller and parse on each load."""
    return parse_assembly(f'define linkonce_odr void @"{entry}"() {{ ret void }}')


@cache
def _fingerprint(function: Callable[..., Any]) -> int:
    """Of all that is compiled into it. Numba looks at its own file alone."""
    code = function.__code__
    parts: list[object] = [code.co_code, code.co_consts, code.co_names]
    for used in map(function.__globals__.get, code.co_names):
        match used:
            case int() | float() | tuple() | np.dtype():
                parts.append(used)
            case EnumType():
                parts.append(list(used))
            case np.ndarray():
                parts.append(zlib.crc32(used))
            case Kernel():  # it is called by these names, which each compilation makes anew
                overloads = used.dispatcher.overloads.values()
                parts += [_fingerprint(used.func), *(one.fndesc.mangled_name for one in overloads)]
            case Inner():
                parts.append(_fingerprint(used.func))
    return zlib.crc32(repr(parts).encode())
