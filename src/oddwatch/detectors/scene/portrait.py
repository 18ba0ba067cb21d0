"""A picture of where and how things normally move."""

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.measures import DIRECTIONS

_BUSY_TINT = np.array((0, 150, 255))
_ARROW_EVERY_CELLS = 6
_MIN_VISITS = 2.0


def draw_habits(expected: Expectations, picture: Pixels) -> Pixels:
    """Busy places are tinted. Arrows show each common direction, longer where it is faster."""
    height, width = picture.shape[:2]
    visits = expected.visits
    busy = cv2.resize(np.sqrt(visits / max(float(visits.max()), 1.0)), (width, height))[..., None]
    drawn: Pixels = (picture * (0.8 - 0.45 * busy) + _BUSY_TINT * 0.55 * busy).astype(np.uint8)
    visited = visits > max(_MIN_VISITS, 0.03 * float(visits.max()))
    if not visited.any():
        return drawn
    speed = np.exp(expected.speed.mean - expected.speed.mean[visited].max())
    cell_px, step = width / visits.shape[1], _ARROW_EVERY_CELLS
    shares = expected.direction_share
    is_peak = (shares >= np.roll(shares, 1, 0)) & (shares > np.roll(shares, -1, 0))
    for direction, row, column in np.argwhere(is_peak & (shares > 1.5 / DIRECTIONS) & visited):
        if row % step == column % step == step // 2:
            angle = 2 * np.pi * direction / DIRECTIONS
            start = (np.array((column, row)) + 0.5) * cell_px
            reach = 0.7 * step * cell_px * speed[row, column]
            end = start + reach * np.array((np.cos(angle), np.sin(angle)))
            ends = start.astype(int).tolist(), end.astype(int).tolist()
            cv2.arrowedLine(drawn, ends[0], ends[1], (255, 255, 255), 2, cv2.LINE_AA, tipLength=0.3)
    return drawn
