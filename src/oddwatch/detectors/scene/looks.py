"""How far each place is from its usual look."""

import cv2
import numpy as np

from oddwatch.arrays import Grid
from oddwatch.detectors.scene.expectations import Expectations, Spread
from oddwatch.detectors.scene.measures import Measures
from oddwatch.features.cells import clipped, median
from oddwatch.features.neighbours import box_mean, grow, wear
from oddwatch.features.planes import Plane
from oddwatch.kernels.kernel import kernel

_ALLOWANCE, _MAX_EXCESS = 1.5, 4.0
_MAX_SHADE = 40.0  # a broad difference up to this is a cloud or a lamp
_MAX_UNFAMILIAR = 0.15  # of the picture; more than this is the light, not a person
_FOUND, _FOUND_CONTRAST, _FOUND_DEVIATIONS = 1.0, 20.0, 1.6
_MIN_FOUND_CELLS, _MIN_FOUND_SHARE = 10, 0.4


def unfamiliar(seen: Measures, look: Spread) -> Grid:
    """For each cell, in deviations beyond an allowance."""
    return _excess(_difference(seen, look), look.deviation)


def found_there(seen: Measures, expected: Expectations) -> Grid | None:
    """Something that has not stirred since the footage began, and is not in the model's view."""
    if not seen.planes.has(Plane.OPENING):
        return None
    difference, is_still = np.abs(_difference(seen, expected.look)), seen.planes.is_opening
    is_odd = difference > np.maximum(_FOUND_CONTRAST, _FOUND_DEVIATIONS * expected.look.deviation)
    count, parts, stats, _ = cv2.connectedComponentsWithStats(
        wear(grow(is_odd.view(np.uint8), 3), 3)
    )
    # Many differences at once are the shadows of another hour, or a shifted camera.
    least = max(_MIN_FOUND_CELLS, _MIN_FOUND_SHARE * int((is_odd & is_still).sum()))
    found = np.zeros_like(difference)
    for part in range(1, count):
        _, _, width, height, size = stats[part].tolist()
        if least <= size <= _MAX_UNFAMILIAR * is_odd.size and 2 <= height < 1.4 * width:
            own = parts == part
            # Cars and bicycles are parked off the paths, and people stand about on them.
            if is_still[own].mean() > 0.85 and expected.is_path[own].mean() > 0.5:
                found[own] = _FOUND
    return found


def _difference(seen: Measures, look: Spread) -> Grid:
    """From the usual look, without what light explains."""
    difference = seen.planes.packed[Plane.LOOK] - look.mean
    return _unshaded(difference, median(difference[::3, ::3]))


@kernel
def _unshaded(difference: Grid, overall: float) -> Grid:
    shade = np.empty(difference.shape, np.float32)
    for k in range(shade.size):
        shade.flat[k] = clipped(difference.flat[k] - np.float32(overall), -_MAX_SHADE, _MAX_SHADE)
    shade = box_mean(shade, 21)
    for k in range(shade.size):
        shade.flat[k] = difference.flat[k] - np.float32(overall) - shade.flat[k]
    return shade


@kernel
def _excess(difference: Grid, deviation: Grid) -> Grid:
    excess, count = np.empty(difference.shape, np.float32), 0
    for k in range(excess.size):
        beyond = abs(difference.flat[k]) / deviation.flat[k] - np.float32(_ALLOWANCE)
        excess.flat[k] = clipped(beyond, 0, _MAX_EXCESS)
        count += beyond > 0
    return excess if count <= _MAX_UNFAMILIAR * excess.size else np.zeros(excess.shape, np.float32)
