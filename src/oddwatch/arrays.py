"""Names for the array types that pass between packages."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's stubs erase the element type, so these aliases tell the reader, not the checker.
type Array = NDArray[Any]
type Pixels = NDArray[Any]  # uint8: (height, width) grey, or (height, width, 3) RGB
type Grid = NDArray[Any]  # float32 (rows, columns), covering the whole frame
type Box = tuple[float, float, float, float]  # left, top, right, bottom, as frame fractions

# A kernel is compiled for the types that it names. Its Pixels are grey, and all are C-contiguous.
type Flags = NDArray[Any]  # bool (rows, columns)
type Pyramid = NDArray[Any]  # uint8 (levels, height, width): see features/pyramid.py
type Labels = NDArray[Any]  # int32 (rows, columns): the number of each cell's connected part
type Grids = NDArray[Any]  # float32 (count, rows, columns)
type Sums = NDArray[Any]  # float64 (count, rows, columns)
type Layer = NDArray[Any]  # int16 (rows, columns): one of the planes
type Packed = NDArray[Any]  # int16 (planes, rows, columns)
type Table = NDArray[Any]  # float64, with a row for each item
type Values = NDArray[Any]  # float32, one for each item
type Indices = NDArray[Any]  # intp, one for each item
type Single = Any  # a float32 in a kernel: a vector holds twice as many as of float
