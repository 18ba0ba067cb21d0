"""Arrays whose items have named fields, which is how kernels keep lists of things."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Records[Item: Record] = NDArray[Any]


class Record:
    """A subclass annotates its fields. In a kernel, an item is a reference into its array."""


def dtype_of(record: type[Record]) -> np.dtype[Any]:
    fields = record.__annotations__.items()
    kinds = [(name, dtype_of(kind) if issubclass(kind, Record) else kind) for name, kind in fields]
    return np.dtype(kinds, align=True)
