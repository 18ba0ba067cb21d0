"""Names for the array types that pass between packages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# OpenCV's stubs erase the element type, so these aliases tell the reader, not the checker.
Array: TypeAlias = NDArray[Any]
Pixels: TypeAlias = NDArray[Any]  # uint8: (height, width) grey, or (height, width, 3) RGB
Grid: TypeAlias = NDArray[Any]  # float32 (rows, columns), covering the whole frame
Box: TypeAlias = tuple[float, float, float, float]  # left, top, right, bottom, as frame fractions
