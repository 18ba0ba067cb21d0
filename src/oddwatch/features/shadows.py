"""Telling a shadow from the thing that casts it."""

import numpy as np

from oddwatch.arrays import Flags, Grid, Pixels
from oddwatch.features.cells import nonzero, parts_of
from oddwatch.features.neighbours import above, extreme, grow, in_cells
from oddwatch.kernels.kernel import kernel

# On the log scale. A shadow takes away at most about half of the light, and adds none.
_DARKEST, _BRIGHTEST = -60.0, 14.0
# Beside or above something solid, faint cells are its own: from 8 above it to 3 below.
_BODY_UP, _BODY_HEIGHT, _BODY_WIDTH = 3, 12, 7
_MIN_DEEP = 0.4  # of a cell, for it to be solid
_MIN_CASTER = 0.2  # of a shape


@kernel
def shadows(difference: Grid, present: Pixels) -> Flags:
    """The cells of `present` that are only a little darker, and hang on something that is not.

    `difference` is from the background, at two pixels to a cell's side.
    """
    count, shapes = parts_of(grow(present, 2))
    is_deep = np.empty(difference.shape, np.uint8)
    for k in range(is_deep.size):
        is_deep.flat[k] = (difference.flat[k] < _DARKEST) | (difference.flat[k] > _BRIGHTEST)
    solid = above(in_cells(is_deep), _MIN_DEEP)
    sizes, solids = np.zeros(count, np.intp), np.zeros(count, np.intp)
    cells = nonzero(present)
    for k in cells:
        sizes[shapes.flat[k]] += 1
        solids[shapes.flat[k]] += solid.flat[k]
    has_caster = np.zeros(shapes.shape, np.uint8)
    for k in cells:
        has_caster.flat[k] = solids[shapes.flat[k]] >= _MIN_CASTER * sizes[shapes.flat[k]]
    for k in range(solid.size):
        solid.flat[k] &= present.flat[k]
    body = extreme(solid, _BODY_UP, _BODY_HEIGHT, _BODY_WIDTH // 2, _BODY_WIDTH, True)
    is_shadow = grow(has_caster, 3)  # with a cell to spare, since motion is found at its edges
    for k in range(solid.size):
        is_shadow.flat[k] &= ~(body.flat[k] | (present.flat[k] ^ has_caster.flat[k]))
    return is_shadow.view(np.bool_)
