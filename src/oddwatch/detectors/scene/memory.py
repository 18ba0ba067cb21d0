"""What each place has seen, as sums, so that the memories of two parts simply add."""

from collections.abc import Iterable

import cv2
import numpy as np

from oddwatch.arrays import Array, Indices, Sums, Values
from oddwatch.detectors.contract import State, Stretch
from oddwatch.detectors.scene.measures import DIRECTIONS, LIGHT_BANDS, Measures
from oddwatch.errors import ModelError
from oddwatch.features.neighbours import grow
from oddwatch.features.planes import Plane, Planes
from oddwatch.kernels.kernel import kernel

STAY_LENGTHS_S = np.array([4.0, 8.0, 16.0, 32.0], np.float32)
MIN_ACTIVE_CELLS = 6
MISFIT = "The model is damaged: what it has learned does not fit its frames."
_MIN_LYING_S = 3.0
_LOOK_EVERY = 5  # frames; the look of a place changes slowly


def remember(stretches: Iterable[Stretch]) -> State:
    memory: State = {}
    for stretch in stretches:
        reached: Array | None = None
        before: Planes | None = None
        for number, observation in enumerate(stretch):
            seen = Measures(observation)
            memory = memory or _blank(observation.planes.shape[1:])
            _add_activity(memory, seen)
            _add_incidents(memory, seen.planes, before or seen.planes)
            before = seen.planes
            if number % _LOOK_EVERY == 0:
                look = seen.look
                _add_sums(memory["look"], np.arange(look.size), look.ravel())
                reached = _add_stays(memory, seen, reached)
        if len(stretch):
            memory["seconds"] += stretch[-1].time_s - stretch[0].time_s
    return memory


def completed(memory: State) -> State:
    """A model from an earlier release has seen nothing of what was not yet measured."""
    return memory if "seconds" in memory else _blank(memory["speed"].shape[1:]) | memory


def check_shape(memory: State, cells: tuple[int, ...]) -> None:
    """Kernels trust that every grid fits the frame."""
    if any(memory[name].shape != blank.shape for name, blank in _blank(cells).items()):
        raise ModelError(MISFIT)


def _blank(shape: tuple[int, ...]) -> State:
    return {
        # Count, sum and sum of squares.
        "speed": np.zeros((3, *shape)),
        "girth": np.zeros((3, *shape)),
        "breadth": np.zeros((3, *shape)),
        "rigidity": np.zeros((3, *shape)),
        "look": np.zeros((3, *shape)),
        "direction": np.zeros((DIRECTIONS, *shape)),
        "stays": np.zeros((len(STAY_LENGTHS_S), *shape)),
        # How often someone lay there, and how often something nearby came or went.
        "lyings": np.zeros(shape),
        "changes": np.zeros(shape),
        "seconds": np.zeros(1),
        # All frames, and those in which something moves.
        "by_hour": np.zeros((24, 2)),
        "by_light": np.zeros((LIGHT_BANDS, 2)),
    }


def _add_activity(memory: State, seen: Measures) -> None:
    cells = seen.cells
    for name, row in (("by_light", seen.light_band), ("by_hour", seen.hour)):
        if row is not None:
            memory[name][row, 0] += 1
            memory[name][row, 1] += len(cells) >= MIN_ACTIVE_CELLS
    if not len(cells):
        return
    _add_sums(memory["speed"], cells, seen.log_speed)
    things = seen.things
    _add_sums(memory["girth"], cells, things.log_girth)
    _add_of_things(memory["breadth"], cells, things.of_cell, things.log_breadth)
    _add_of_things(memory["rigidity"], cells, things.of_cell, things.rigidity)
    _add_directions(memory["direction"], cells, seen.direction)


@kernel
def _add_sums(sums: Sums, cells: Indices, values: Values) -> None:
    count, total, squares = sums[0], sums[1], sums[2]
    for at in range(len(cells)):
        count.flat[cells[at]] += 1
        total.flat[cells[at]] += values[at]
        squares.flat[cells[at]] += values[at] * values[at]


@kernel
def _add_of_things(sums: Sums, cells: Indices, of_cell: Indices, values: Values) -> None:
    """Each thing's value, on its cells."""
    owned, spread, count = np.empty(len(cells), np.intp), np.empty(len(cells), np.float32), 0
    for at in range(len(cells)):
        if of_cell[at] >= 0:
            owned[count], spread[count], count = cells[at], values[of_cell[at]], count + 1
    _add_sums(sums, owned[:count], spread[:count])


@kernel
def _add_directions(counts: Sums, cells: Indices, directions: Indices) -> None:
    for at in range(len(cells)):
        if directions[at] >= 0:
            counts[directions[at]].flat[cells[at]] += 1


def _add_incidents(memory: State, planes: Planes, before: Planes) -> None:
    """Each counts as it begins. A brief lying is no habit, however often."""
    if planes.has(Plane.LYING):
        now, earlier = (one.lying_s >= _MIN_LYING_S for one in (planes, before))
        if now.any() and not (now & earlier).any():
            memory["lyings"] += _around(now, 0.6)
    if planes.has(Plane.CHANGE) and (is_new := (planes.change != 0) > (before.change != 0)).any():
        memory["changes"] += _around(is_new, 3.0)


def _around(cells: Array, lengths: float) -> Array:
    """The cells, and so many of their own lengths on every side."""
    mask = cells.view(np.uint8)
    return grow(mask, 2 * round(lengths * max(cv2.boundingRect(mask)[2:])) + 1)


def _add_stays(memory: State, seen: Measures, reached: Array | None) -> Array:
    """Stays are counted, not timed, so that one long stay does not make itself normal."""
    now: Array = grow(seen.dwell_s, 9) >= STAY_LENGTHS_S[:, None, None]
    if reached is not None:
        memory["stays"] += now & ~reached
    return now
