"""The picture as a whole: its outlines, light and sharpness. For judging cameras, not events."""

from dataclasses import dataclass

import cv2
import numpy as np

from oddwatch.arrays import Grid, Pixels
from oddwatch.features.picture import LOG

SIZE = (96, 64)
_DARK_OFFSET = 10.0  # ratios between near-black pictures mean nothing
FEATURELESS_CONTRAST = 1.5


@dataclass(frozen=True, slots=True)
class Appearance:
    outlines: Grid  # zero mean and unit length, so that a dot product is a correlation
    brightness: float  # mean grey level
    contrast: float  # of coarse shapes, on the log scale
    sharpness: float  # fine edges over coarse ones

    @classmethod
    def at(cls, pixels: Pixels) -> Appearance:
        fine = cv2.LUT(cv2.resize(cv2.blur(pixels, (2, 2)), (2 * SIZE[0], 2 * SIZE[1])), LOG)
        small = cv2.resize(fine, SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
        coarse = cv2.GaussianBlur(small, (7, 7), 1.5)
        contrast = _strong(np.abs(coarse - cv2.blur(coarse, (9, 9)))[::2, ::2])
        # The strongest edges only, because noise gives weak ones everywhere.
        sharpness = _strong(_gradient(fine, 2)) / (_strong(_gradient(coarse, 2)) + 1)
        return cls(outlines(small), cv2.mean(pixels)[0], contrast, sharpness)


def outlines(small: Grid) -> Grid:
    """Where the edges are, whichever side is brighter: much the same by day and by infrared."""
    edges: Grid = cv2.sqrt(_gradient(small))
    edges -= cv2.blur(edges, (11, 11))
    # Horizons, kerbs and black bars lie alike in many views, so they tell none apart.
    edges -= edges.mean(axis=0)
    edges -= edges.mean(axis=1, keepdims=True)
    return edges / np.float32(cv2.norm(edges) + 1e-6)


def likeness(first: Grid, second: Grid) -> float:
    return float(np.einsum("ij,ij", first, second))


def light_ratio(first: float, second: float) -> float:
    return (max(first, second) + _DARK_OFFSET) / (min(first, second) + _DARK_OFFSET)


def _gradient(image: Pixels | Grid, step: int = 1) -> Grid:
    """Not by cv2.magnitude, whose last bit depends on where the arrays lie in memory."""
    right, down = (cv2.Sobel(image, cv2.CV_32F, *way)[::step, ::step] for way in ((1, 0), (0, 1)))
    return np.asarray(np.sqrt(right * right + down * down))


def _strong(grid: Grid) -> float:
    rank = grid.size * 97 // 100
    return float(np.partition(grid, rank, axis=None)[rank])
