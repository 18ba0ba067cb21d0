"""Telling a shadow from the thing that casts it."""

import cv2
import numpy as np

from oddwatch.arrays import Flags, Labels, Pixels
from oddwatch.features.cells import above, grow, parts_of, shrink
from oddwatch.kernels.kernel import inner, kernel

# On the log scale. A shadow takes away at most about half of the light, and adds none.
_DARKEST, _BRIGHTEST = -60.0, 14.0
_BODY = np.ones((12, 7), np.uint8)  # beside or above something solid, faint cells are its own
_MIN_DEEP = 95  # of 255, for a cell to be solid
_MIN_CASTER = 0.2  # of a shape


@inner
def is_beyond_shade(difference: float) -> bool:
    """`difference` is one pixel's from the background."""
    return (difference < _DARKEST) | (difference > _BRIGHTEST)


def shadows(is_deep: Pixels, present: Pixels) -> Flags:
    """The cells of `present` that are only a little darker, and hang on something that is not.

    `is_deep` is 255 where a pixel is beyond shade, at two pixels to a cell's side.
    """
    solid = above(shrink(is_deep, 1), _MIN_DEEP, 1) & present
    has_caster = _with_casters(*parts_of(grow(present, 2)), present, solid)
    body = cv2.dilate(solid, _BODY, anchor=(3, 3))
    # With a cell to spare, since motion is found at its edges.
    return np.asarray(grow(has_caster, 3) > (body | (present ^ has_caster)))


@kernel
def _with_casters(count: int, shapes: Labels, present: Pixels, solid: Pixels) -> Pixels:
    """The shapes of which enough is solid."""
    sizes, solids = np.zeros(count, np.intp), np.zeros(count, np.intp)
    for y in range(shapes.shape[0]):
        for x in range(shapes.shape[1]):
            if present[y, x]:
                sizes[shapes[y, x]] += 1
                solids[shapes[y, x]] += solid[y, x]
    has_caster = np.zeros(shapes.shape, np.uint8)
    for y in range(shapes.shape[0]):
        for x in range(shapes.shape[1]):
            if present[y, x]:
                has_caster[y, x] = solids[shapes[y, x]] >= _MIN_CASTER * sizes[shapes[y, x]]
    return has_caster
