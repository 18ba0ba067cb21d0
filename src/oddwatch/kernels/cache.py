"""Numba's cache of machine code, made quicker to read, and safe across upgrades.

Numba copies a function's code into each caller. Here a kernel is called by its symbol, so that it
is compiled once, and loading it needs nothing but its machine code.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from llvmlite.binding import parse_assembly
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class Cache(FunctionCache):  # type: ignore[misc]
    """Beside the source, or else in the user's cache folder, or in NUMBA_CACHE_DIR."""

    def __init__(self, function: Callable[..., Any], fingerprint: object) -> None:
        super().__init__(function)
        self._fingerprint = fingerprint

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
        hide_code(result)
        # The last item is the environments of what it calls, which only Python objects need.
        key, (*saved, _) = self._key(signature, result.target_context), self._impl.reduce(result)
        with suppress(OSError):  # a full disk must not stop a watch
            self._impl.locator.ensure_cache_path()
            self._cache_file.save(key, (key, (*saved, ())))

    def _key(self, signature: Any, context: Any) -> str:
        processor = context.codegen().magic_tuple()
        return repr((signature, numba.__version__, processor, self._fingerprint))


def hide_code(result: Any) -> None:
    """Callers then link an empty module, and so call the kernel by its symbol."""
    entry = result.fndesc.llvm_cpython_wrapper_name
    module = parse_assembly(f'define linkonce_odr void @"{entry}"() {{ ret void }}')
    result.library._shared_module = module
