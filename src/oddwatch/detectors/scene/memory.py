"""What each place has seen, as sums, so that the memories of two parts simply add."""

from collections.abc import Iterable

import numpy as np

from oddwatch.arrays import Array
from oddwatch.detectors.contract import State, Stretch
from oddwatch.detectors.scene.measures import DIRECTIONS, LIGHT_BANDS, Measures
from oddwatch.features.cells import grow

STAY_LENGTHS_S = np.array([4.0, 8.0, 16.0, 32.0], np.float32)
MIN_ACTIVE_CELLS = 6
_LOOK_EVERY = 5  # frames; the look of a place changes slowly


def remember(stretches: Iterable[Stretch]) -> State:
    memory: State = {}
    for stretch in stretches:
        reached: Array | None = None
        for number, observation in enumerate(stretch):
            seen = Measures(observation)
            memory = memory or _blank(observation.planes.shape[1:])
            _add_activity(memory, seen)
            if number % _LOOK_EVERY == 0:
                look = seen.look
                memory["look"] += (np.ones_like(look), look, look * look)
                reached = _add_stays(memory, seen, reached)
    return memory


def _blank(shape: tuple[int, ...]) -> State:
    return {
        # Count, sum and sum of squares.
        "speed": np.zeros((3, *shape)),
        "girth": np.zeros((3, *shape)),
        "look": np.zeros((3, *shape)),
        "direction": np.zeros((DIRECTIONS, *shape)),
        "stays": np.zeros((len(STAY_LENGTHS_S), *shape)),
        # All frames, and those in which something moves.
        "by_hour": np.zeros((24, 2)),
        "by_light": np.zeros((LIGHT_BANDS, 2)),
    }


def _add_activity(memory: State, seen: Measures) -> None:
    cells = seen.cells
    tally = (1, len(cells) >= MIN_ACTIVE_CELLS)
    memory["by_light"][seen.light_band] += tally
    if seen.hour is not None:
        memory["by_hour"][seen.hour] += tally
    if not len(cells):
        return
    for name, values in (("speed", seen.log_speed), ("girth", seen.log_girth)):
        count, total, squares = memory[name].reshape(3, -1)
        count[cells] += 1
        total[cells] += values
        squares[cells] += values * values
    direction, has_one = seen.direction
    memory["direction"].reshape(DIRECTIONS, -1)[direction, cells] += has_one


def _add_stays(memory: State, seen: Measures, reached: Array | None) -> Array:
    """Stays are counted, not timed, so that one long stay does not make itself normal."""
    now: Array = grow(seen.dwell_s, 9) >= STAY_LENGTHS_S[:, None, None]
    if reached is not None:
        memory["stays"] += now & ~reached
    return now
