"""The things that are seen in one frame, as the tracker reports them."""

import numpy as np

from oddwatch.arrays import Packed, Pixels
from oddwatch.features.boxes import Sides, read, write
from oddwatch.features.planes import Plane
from oddwatch.features.thing import Thing, Tone, has_come
from oddwatch.kernels.kernel import inner, kernel
from oddwatch.kernels.records import Record, Records, dtype_of

_NUMBERS = 30_000  # of things, within int16


class Sighting(Record):
    track: int
    box: Sides  # in fractions of the frame
    has_travelled: bool
    is_still: bool
    has_come: bool
    tone: Tone


_SIGHTING = dtype_of(Sighting)
NO_SIGHTINGS = np.zeros(0, _SIGHTING)


@inner
def number_of(track: int) -> int:
    """In the plane of things."""
    return 1 + (track - 1) % _NUMBERS


@kernel
def sightings_of(
    things: Records[Thing], owners: Pixels, packed: Packed, now_s: float
) -> tuple[Records[Sighting], bool]:
    """And whether any thing is due to rest. Fills in the plane of things.

    `owners` comes with 1 + the index of each cell's thing, and leaves with that of its sighting.
    """
    rows, columns = owners.shape
    sightings, count, is_rest_due = np.zeros(len(things), _SIGHTING), 0, False
    renumbered = np.zeros(len(things) + 1, np.uint8)
    for at in range(len(things)):
        thing, seen = things[at], sightings[count]
        if thing.seen_s != now_s:
            continue
        left, top, right, bottom = read(thing.box)
        left, right = max(left / columns, 0.0), min(right / columns, 1.0)
        write(seen.box, (left, max(top / rows, 0.0), right, min(bottom / rows, 1.0)))
        seen.track, seen.has_travelled = thing.track, thing.has_travelled
        seen.is_still, seen.has_come = now_s - thing.moved_s > 1, has_come(thing)
        seen.tone.upper, seen.tone.lower = thing.tone.upper, thing.tone.lower
        is_rest_due |= thing.is_rest_due
        count += 1
        renumbered[at + 1] = count
    _pack(sightings, owners, renumbered, packed)
    return sightings[:count], is_rest_due


@inner
def _pack(sightings: Records[Sighting], owners: Pixels, renumbered: Pixels, packed: Packed) -> None:
    """Only what has come there can be said to stay."""
    numbers, dwell = packed[Plane.THING].flat, packed[Plane.DWELL].flat
    for k in range(owners.size):
        owner = owners.flat[k] = renumbered[owners.flat[k]]
        if owner:
            numbers[k] = number_of(sightings[owner - 1].track)
        if not (owner and sightings[owner - 1].has_come):
            dwell[k] = 0
