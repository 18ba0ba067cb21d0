"""Numba's cache of machine code, made quicker to read, and safe across upgrades.

Numba copies a function's code into each caller. Here a kernel is called by its symbol, so that it
is compiled once, and loading it needs nothing but its machine code.
"""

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
        key = self._key(signature, context)
        try:
            # Two processes that compile at once may have written one file under two keys.
            own_key, saved = self._cache_file.load(key) or (None, None)
            return self._impl.rebuild(context, saved) if own_key == key else None
        except Exception:  # whatever became of the file, compiling replaces it
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        entry = result.fndesc.llvm_cpython_wrapper_name
        result.library._shared_module = parse_assembly(
            f'define linkonce_odr void @"{entry}"() {{ ret void }}'
        )
        # The last item is the environments of what it calls, which only Python objects need.
        key, (*saved, _) = self._key(signature, result.target_context), self._impl.reduce(result)
        with suppress(OSError):  # a full disk must not stop a watch
            self._impl.locator.ensure_cache_path()
            self._cache_file.save(key, (key, (*saved, ())))

    def _key(self, signature: Any, context: Any) -> str:
        return repr((signature, context.codegen().magic_tuple(), self._fingerprint))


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
            case Kernel():  # each compilation gives it new symbols
                overloads = used.dispatcher.overloads.values()
                parts += [_fingerprint(used.func), *(one.fndesc.mangled_name for one in overloads)]
            case Inner():
                parts.append(_fingerprint(used.func))
    return zlib.crc32(repr(parts).encode())
