"""Names for the array types that pass between packages."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's stubs erase the element type, so these aliases tell the reader, not the checker.
type Array = NDArray[Any]
type Pixels = NDArray[Any]  # uint8: (height, width) grey, or (height, width, 3) RGB
type Grid = NDArray[Any]  # float32 (rows, columns), covering the whole frame
type Box = tuple[float, float, float, float]  # left, top, right, bottom, as frame fractions
