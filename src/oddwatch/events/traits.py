"""A track in a few numbers, by which it is found among very many without reading its path."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from oddwatch.arrays import Array, Box
from oddwatch.features.boxes import Point, union
from oddwatch.features.tracker import Tones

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
    """Size, shape, pace, heading, nearness and tone, scaled so that distance is unlikeness."""
    times_s, boxes = np.array([t for t, _ in path]), np.array([box for _, box in path])
    lengths_s = np.gradient(times_s) if len(path) > 1 else None
    width, height = np.average(boxes[:, 2:] - boxes[:, :2], 0, lengths_s) + 0.005
    steps = np.diff(boxes[:, 0] + boxes[:, 2] + 1j * (boxes[:, 1] + boxes[:, 3])) / 2
    pace = np.abs(steps).sum() / (np.ptp(times_s) + 0.1) / height
    heading = steps.sum() / (np.abs(steps).sum() + 0.01)
    traits = (
        3 * math.log(height / 0.2), 3 * math.log(width / height), 4 * math.log(pace + 0.1),
        0.3 * heading.real, 0.3 * heading.imag, 2 * np.average(boxes[:, 3], 0, lengths_s),
        *((tone - 128) / 30 for tone in tones),
    )  # fmt: skip
    steps = (np.array(traits) * _STEPS).round().clip(-128, 127)
    return np.array((track, steps), _TRAITS).tobytes()


def unlikeness(packed: bytes, own: bytes) -> tuple[Array, Array]:
    """The tracks whose traits lie end to end in `packed`, and how far each is from `own`."""
    others = np.frombuffer(packed, _TRAITS)
    apart = others["traits"].astype(np.int16) - np.frombuffer(own, _TRAITS)["traits"]
    return others["track"], np.einsum("ij,ij->i", apart, apart, dtype=np.int32)
