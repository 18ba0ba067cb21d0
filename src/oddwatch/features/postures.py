"""Each thing's latest bodies. A fall may lose a thing its track, so its posture outlasts that."""

import numpy as np

from oddwatch.arrays import Flags, Indices, Packed, Pixels
from oddwatch.features.bodies import BODY, Body, bodies_of
from oddwatch.features.lowness import UPRIGHT_WITHIN_S, lowness
from oddwatch.features.planes import SOLID, Plane
from oddwatch.features.sightings import Sighting
from oddwatch.features.thing import MAX_UNSEEN_S
from oddwatch.kernels.kernel import inner, kernel
from oddwatch.kernels.records import Record, Records, dtype_of

_OUTLASTS_S = 4.0
_MIN_STIRRING, _LATEST_S = 0.2, 1.45  # of its largest area in that time


class Posture(Record):
    track: int
    start: int  # its bodies are these of all, oldest first
    end: int
    height: int  # when upright; known once it has been wide
    seen_s: float
    lowness: float


POSTURE = dtype_of(Posture)


@kernel
def follow_postures(
    postures: Records[Posture],
    bodies: Records[Body],
    packed: Packed,
    changed: Pixels,
    sightings: Records[Sighting],
    time_s: float,
) -> tuple[Records[Posture], Records[Body], Indices, Flags, Flags]:
    """The first two a frame later, which postures are low, and which cells are solid and stir."""
    solid, stirs = np.empty(changed.shape, np.bool_), np.empty(changed.shape, np.bool_)
    foreground = packed[Plane.FOREGROUND].flat
    for k in range(changed.size):
        solid.flat[k] = foreground[k] > SOLID
        stirs.flat[k] = solid.flat[k] & (changed.flat[k] > 0)
    postures, news = _matched(
        postures, sightings, bodies_of(packed, stirs, sightings, time_s), time_s
    )
    kept, end = np.empty(len(bodies) + len(postures), BODY), 0
    low, low_count = np.empty(len(postures), np.intp), 0
    for at in range(len(postures)):
        posture = postures[at]
        count = _add(bodies[posture.start : posture.end], news[at], kept[end:], time_s)
        posture.start, posture.end = end, end + count
        posture.lowness, height = lowness(kept[end : end + count], packed, stirs, solid)
        posture.height, end = height or posture.height, end + count
        low[low_count] = at
        low_count += posture.lowness > 0
    return postures, kept[:end], low[:low_count], solid, stirs


@inner
def _matched(
    postures: Records[Posture], sightings: Records[Sighting], bodies: Records[Body], time_s: float
) -> tuple[Records[Posture], Records[Body]]:
    """Those that go on or begin, each with its body in this frame."""
    most = len(postures) + len(sightings)
    kept, news, count = np.zeros(most, POSTURE), np.zeros(most, BODY), 0
    is_known = np.zeros(len(sightings), np.bool_)
    for posture in postures:
        for at in range(len(sightings)):
            if sightings[at].track == posture.track:
                posture.seen_s, news[count], is_known[at] = time_s, bodies[at], True
        if time_s - posture.seen_s < (_OUTLASTS_S if posture.height else MAX_UNSEEN_S):
            kept[count], count = posture, count + 1
    for at in range(len(sightings)):
        if bodies[at].area and not is_known[at]:
            kept[count].track, kept[count].seen_s = sightings[at].track, time_s
            news[count], count = bodies[at], count + 1
    return kept[:count], news[:count]


@inner
def _add(earlier: Records[Body], body: Body, into: Records[Body], time_s: float) -> int:
    """Returns how many bodies went `into`. With too little stirring, a thing is where it was."""
    count = largest = 0
    for old in earlier:
        if time_s - old.time_s <= UPRIGHT_WITHIN_S:
            into[count], count = old, count + 1
        if time_s - old.time_s <= _LATEST_S:
            largest = max(largest, old.area)
    if body.area and body.area >= _MIN_STIRRING * largest:
        into[count] = body
    else:
        into[count] = earlier[-1]
        same = into[count]
        same.time_s, same.speed, same.sinking, same.is_down = time_s, 0.0, 0.0, False
    return count + 1
