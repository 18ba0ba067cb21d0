"""Telling a shadow from the thing that casts it."""

import cv2
import numpy as np

from oddwatch.arrays import Array, Pixels
from oddwatch.features.cells import grow, shrink

# On the log scale. A shadow takes away at most about half of the light, and adds none.
_DARKEST, _BRIGHTEST = -60.0, 14.0
_BODY = np.ones((12, 7), np.uint8)  # beside or above something solid, faint cells are its own
_MIN_CASTER = 0.2  # of a shape


def shadows(difference: Array, present: Pixels) -> Array:
    """The cells of `present` that are only a little darker, and hang on something that is not.

    `difference` is from the background, at two pixels to a cell's side.
    """
    is_shade = cv2.inRange(difference, np.array(_DARKEST), np.array(_BRIGHTEST))
    solid = (shrink(is_shade, 1) < 160).view(np.uint8) & present
    shapes = np.asarray(cv2.connectedComponents(grow(present, 2))[1], np.intp) * present
    sizes = np.bincount(shapes.ravel())
    has_caster = np.bincount(shapes[solid.view(bool)], minlength=len(sizes)) >= _MIN_CASTER * sizes
    has_caster[0] = False
    body = cv2.dilate(solid, _BODY, anchor=(3, 3))
    # With a cell to spare, since motion is found at its edges.
    return np.asarray(
        grow(has_caster.take(shapes).view(np.uint8), 3)
        > (body | (present > has_caster.take(shapes)))
    )
