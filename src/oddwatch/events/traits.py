"""A track in a few numbers, by which it is found among very many without reading its path."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from oddwatch.arrays import Array, Box
from oddwatch.features.boxes import Point, union
from oddwatch.features.cells import median
from oddwatch.features.tracker import NO_TONES, Tones

# Results hold what this module gives, so changing it needs a migration.
TILES = 8  # along each side of the frame
_TRAITS = np.dtype([("track", "<i8"), ("traits", "i1", (8,))])
_STEPS = 16  # to a difference that is plain to see


def tiles_of(boxes: Sequence[Box]) -> int:
    """A signed bit for each tile that the boxes touch, or the straight ways between them."""
    bits = 0
    for pair in pairwise((boxes[0], *boxes)):
        left, top, right, bottom = (min(max(int(TILES * s), 0), TILES - 1) for s in union(pair))
        for row in range(top, bottom + 1):
            bits |= (2 << right) - (1 << left) << TILES * row
    return bits - (bits >> 63 << 64)


def traits_of(track: int, path: Sequence[Point], tones: Tones) -> bytes:
    """Size, shape, speed, heading, nearness and tone, scaled so that distance is unlikeness.

    Medians, because for part of its way a track may be a group.
    """
    times_s, boxes = np.array([t for t, _ in path]), np.array([box for _, box in path])
    even_s, step_s = np.linspace(times_s[0], times_s[-1], 17, retstep=True)
    left, top, right, bottom = (np.interp(even_s, times_s, side) for side in boxes.T)
    width, height = median(right - left) + 0.005, median(bottom - top) + 0.005
    middles = (left + right + 1j * (top + bottom)) / 2
    velocities = (middles[4:] - middles[:-4]) / (4 * step_s + 0.05)
    heading = velocities.sum() / (np.abs(velocities).sum() + 0.01)
    traits = (
        3 * math.log(height / 0.2), 3 * math.log(width / height),
        4 * math.log(median(np.abs(velocities)) / 0.06 + 0.15),
        0.3 * heading.real, 0.3 * heading.imag, 2 * median(bottom),
        *((tone - 128) / 30 for tone in tones),
    )  # fmt: skip
    steps = (np.array(traits) * _STEPS).round().clip(-128, 127)
    return np.array((track, steps), _TRAITS).tobytes()


def along(traits: bytes, path: Sequence[Point]) -> bytes:
    """The same thing's traits on another path. Its tones, which come last, stay."""
    return traits_of(0, path, NO_TONES)[:-2] + traits[-2:]


def unlikeness(packed: bytes, own: bytes) -> tuple[Array, Array]:
    """The tracks whose traits lie end to end in `packed`, and how far each is from `own`."""
    others = np.frombuffer(packed, _TRAITS)
    apart = others["traits"].astype(np.int16) - np.frombuffer(own, _TRAITS)["traits"]
    return others["track"], np.einsum("ij,ij->i", apart, apart, dtype=np.int32)
