"""How far a thing that was upright has gone to the ground, judged from its latest bodies.

Lengths are in cells, or in upright heights.
"""

import numpy as np

from oddwatch.arrays import Array, Flags, Packed
from oddwatch.features.bodies import Body
from oddwatch.features.cells import ramp, ranked
from oddwatch.features.planes import TIME_STEPS, Plane
from oddwatch.kernels.kernel import inner, kernel
from oddwatch.kernels.records import Records

UPRIGHT_WITHIN_S = 8.0
_MIN_HEIGHT, _UPRIGHT_RATIO = 5, 1.45
# Each pair is a ramp, from no sign of a fall to a plain one.
_DROP, _WIDTH, _WIDTH_RATIO, _KEPT_AREA = (0.2, 0.45), (0.3, 0.5), (0.7, 1.25), (0.15, 0.3)
_DROP_PER_S, _SINKING_PER_S, _PLAIN_HEIGHT = (0.25, 0.45), (0.15, 0.35), (8.0, 18.0)
_LOW, _STILL = 0.8, 0.2
_STOPPED = 0.4  # of the speed at which it sank
_PLAIN_FALL_S, _DOUBTFUL_FALL_S = 0.1, 2.5  # for how long it must be low and still
_NOT_YET = 0.6  # how low a thing counts as until then


@kernel
def lowness(bodies: Records[Body], packed: Packed, stirs: Flags, solid: Flags) -> tuple[float, int]:
    """1 once it is down; and its upright height, or 0 if that was not asked or is not known."""
    now, share, height = bodies[-1], 0.0, 0
    if now.width > _WIDTH_RATIO[0] * now.height:
        at = _upright(bodies, len(solid))
        if at >= 0:
            share, height = _against(bodies[at], bodies, packed, stirs, solid), bodies[at].height
    if not now.is_down:
        for body in bodies:
            body.is_down = False
    return share, height


@inner
def _upright(bodies: Records[Body], rows: int) -> int:
    """The latest body that stood at about its full height, or -1."""
    counts, total = np.zeros(rows + 1, np.intp), 0
    for body in bodies:
        counts[body.height] += _is_upright(body)
        total += _is_upright(body)
    if total >= 2:
        tall = ranked(counts, total * 4 // 5)
        for at in range(len(bodies) - 1, -1, -1):
            if _is_upright(bodies[at]) and bodies[at].height >= 0.8 * tall:
                return at
    return -1


@inner
def _is_upright(body: Body) -> bool:
    return body.height >= _MIN_HEIGHT and body.height >= _UPRIGHT_RATIO * body.width


@inner
def _against(
    upright: Body, bodies: Records[Body], packed: Packed, stirs: Flags, solid: Flags
) -> float:
    now, height = bodies[-1], upright.height
    if now.top - upright.top <= _DROP[0] * height:
        return 0.0
    area = _count(solid, 0, now, now.top, now.top + now.height)
    sunk = ramp((now.top - upright.top) / height, *_DROP) * ramp(area / upright.area, *_KEPT_AREA)
    flat = ramp(now.width / height, *_WIDTH) * ramp(now.width / now.height, *_WIDTH_RATIO)
    if not sunk:
        return 0.0
    # Legs have a walker above them.
    top, bottom = max(now.top - height // 2, 0), max(now.top - height // 6, 0)
    sunk *= 1 - ramp(_count(stirs, 0, now, top, bottom) / now.area, 0.15, 0.4)
    # A group that parts, or a thing that leaves by the bottom, shrinks at an even pace.
    sinking, drop_per_s = _descent(bodies, upright.time_s - 0.3)
    plain = ramp(sinking / height, *_SINKING_PER_S) * ramp(float(height), *_PLAIN_HEIGHT)
    plain *= ramp(drop_per_s / height, *_DROP_PER_S)
    has_stopped = now.speed < _STOPPED * max(sinking, 0.3 * height)
    if sunk * flat >= _LOW and has_stopped:
        still_s = _stay_down(bodies, height)
        settled = _count(packed[Plane.DWELL], TIME_STEPS, now, now.top, now.top + now.height)
        has_settled = settled > max(0.5 * area, 0.1 * height * height)
        is_clear = _count(solid, 0, now, top, bottom) <= 0.3 * ((bottom - top) * now.width)
        is_sure = has_settled and is_clear and now.width > 0.7 * height
        if (plain > 0.9 and still_s >= _PLAIN_FALL_S) or (is_sure and still_s >= _DOUBTFUL_FALL_S):
            return 1.0
    return _NOT_YET * sunk * plain * (1 + flat) / 2


@inner
def _count(grid: Array, level: int, body: Body, top: int, bottom: int) -> int:
    """Of the cells over the level, in the body's columns and these rows."""
    count = 0
    for y in range(top, bottom):
        for x in range(body.left, body.left + body.width):
            count += grid[y, x] > level
    return count


@inner
def _descent(bodies: Records[Body], since_s: float) -> tuple[float, float]:
    """Since then: its fastest sinking, and early on, the fastest drop of its top in a second."""
    first = 0
    while bodies[first].time_s < since_s:
        first += 1
    sinking, drop_per_s = -np.inf, 0.0
    for at in range(first, len(bodies)):
        later = bodies[at]
        sinking = max(sinking, later.sinking)
        for earlier in bodies[first : at if at < first + 25 else first]:
            drop = later.top - earlier.top
            drop_per_s = max(drop_per_s, drop / max(later.time_s - earlier.time_s, 0.7))
    return sinking, drop_per_s


@inner
def _stay_down(bodies: Records[Body], height: int) -> float:
    """Marks the latest as down, and returns for how long the thing has been so in that place."""
    now = bodies[-1]
    now.is_down, since_s = True, now.time_s
    for body in bodies:
        across = body.left - now.left + (body.width - now.width) / 2
        apart = max(abs(across), abs(body.top + body.height - now.top - now.height))
        body.is_down &= apart < _STILL * height
        if body.is_down:
            since_s = min(since_s, body.time_s)
    return float(now.time_s - since_s + 0.01)
