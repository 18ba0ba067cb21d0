"""What the tracker knows of one thing.

Lengths are in cells. Velocities are complex: right + down * 1j.
"""

from oddwatch.features.boxes import Sides
from oddwatch.kernels.kernel import inner
from oddwatch.kernels.records import Record, dtype_of

MAX_UNSEEN_S = 2.0  # if it stood still; something on the move gets half
_LARGE = 28.0


class Tone(Record):
    """How bright each half is, up to 255."""

    upper: float
    lower: float


class Thing(Record):
    track: int
    box: Sides
    velocity: complex
    area: float
    first_s: float
    seen_s: float
    moved_s: float
    alone_s: float  # not touching a larger thing
    travel: complex
    tone: Tone
    toned_s: float
    has_travelled: bool
    was_left: bool
    is_rest_due: bool
    rests: bool
    looks_there: bool  # its place looks as it did when it came to rest
    is_held: bool  # it stays as it is, and takes what stands in its box


THING = dtype_of(Thing)


@inner
def has_come(thing: Thing) -> bool:
    return thing.has_travelled or thing.was_left


@inner
def is_large(thing: Thing) -> bool:
    """Such a thing has limbs and holes, which must not become things."""
    return max(thing.box.right - thing.box.left, thing.box.bottom - thing.box.top) > _LARGE
