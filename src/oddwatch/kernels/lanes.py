"""Sixteen float32 values that a kernel works on at once, for rows too short for Numba to do so.

They add, subtract and multiply, with each other or with a float32. See `vectors.py` for the code.
"""

from typing import Any

from oddwatch.arrays import Array, Single

LANES = 16

type Lanes = Any


def load(array: Array, start: int) -> Lanes:
    """Of a C-contiguous array of uint8 or float32, from a flat index on."""
    raise NotImplementedError("Only a kernel can call this.")


def store(array: Array, start: int, lanes: Lanes) -> None:
    raise NotImplementedError("Only a kernel can call this.")


def filled(value: float) -> Lanes:
    raise NotImplementedError("Only a kernel can call this.")


def total(lanes: Lanes) -> Single:
    raise NotImplementedError("Only a kernel can call this.")
