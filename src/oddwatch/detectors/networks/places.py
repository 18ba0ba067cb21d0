"""The default presets' input: `scene`'s planes, each against what its place has seen."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from oddwatch.arrays import Array
from oddwatch.detectors.contract import Cue, Maps, Observation, Observer, State, Stretch
from oddwatch.detectors.networks.inputs import Input, Prepare
from oddwatch.detectors.networks.layers import Reconstruction
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.looks import unfamiliar
from oddwatch.detectors.scene.measures import Measures
from oddwatch.detectors.scene.memory import remember
from oddwatch.features.cells import shrink
from oddwatch.features.neighbours import box_mean
from oddwatch.features.observer import PlanesObserver
from oddwatch.features.planes import Plane, frame_spec
from oddwatch.video.frames import FrameSpec

PREFIX = "place."
CHANNELS = 6
_SPEED, _RIGHT, _DOWN, _FOREGROUND, _LOOK, _LOW = range(CHANNELS)
_UNIT = 2.0  # deviations
_FAINT = 0.05  # less is nothing, so that an empty view is all zeros
_SPOILED_SHARE = 0.5
_SPEED_CELLS, _LOOK_CELLS = 3, 11


class Places(Input):
    cues: ClassVar[Mapping[str, Cue]] = {
        "speed": Cue("Moving faster than the network can account for", 0.7),
        "error": Cue("A shape or a look that the network cannot rebuild", 0.47, 20.0, steepness=2),
        "down": Cue("A person is down, and keeps still", 0.75, tells="incident"),
    }
    fades_s: ClassVar[Mapping[str, float]] = {"speed": 0.35, "error": 2.5, "down": 0.1}

    def frame_spec(self, aspect: float) -> FrameSpec:
        return frame_spec(aspect)

    def observer(self) -> Observer:
        return PlanesObserver()

    def fit(self, stretches: Sequence[Stretch]) -> State:
        return {PREFIX + name: array for name, array in remember(stretches).items()}

    def preparer(self, state: State) -> Prepare:
        return partial(_against_place, expectations(state))

    def maps(self, error: Array, rebuilt: Reconstruction, state: State) -> Maps:
        """What the network took away. What it adds is no evidence."""
        speed, look, low = np.maximum(error[[_SPEED, _LOOK, _LOW]], 0)
        return {
            "speed": box_mean(speed, _SPEED_CELLS),
            "error": box_mean(look, _LOOK_CELLS),
            "down": low,
        }

    def spoiled(self, windows: Tensor, random: np.random.Generator) -> Tensor:
        """With made-up anomalies, so that copying is not enough: it must know what to take away."""
        count, _, _, rows, columns = windows.shape

        def patches(across: int, share: float) -> Tensor:
            noise = random.random((count, 1, rows // across + 2, columns // across + 2), np.float32)
            field = interpolate(torch.from_numpy(noise), (rows, columns), mode="bicubic")
            strength = random.uniform(0.4, 1.6, count) * (random.random(count) < _SPOILED_SHARE)
            is_patch = (field > 1 - share).float()
            return (is_patch * torch.from_numpy(strength).float()[:, None, None, None]).to(
                windows.device
            )

        spoiled, faster = windows.clone(), patches(6, 0.3)
        moves = windows[:, :, _RIGHT : _DOWN + 1].norm(dim=2)
        spoiled[:, :, _SPEED] += faster * (4 * moves).clamp(max=1)
        spoiled[:, :, _RIGHT : _DOWN + 1] *= 1 + faster[:, :, None]
        spoiled[:, :, _LOOK] = torch.maximum(spoiled[:, :, _LOOK], patches(5, 0.12))
        spoiled[:, :, _LOW] = torch.maximum(spoiled[:, :, _LOW], patches(5, 0.03))
        return spoiled


def expectations(state: State) -> Expectations:
    return Expectations(
        {n.removeprefix(PREFIX): a for n, a in state.items() if n.startswith(PREFIX)}
    )


def motion_against_place(expected: Expectations, seen: Measures) -> Array:
    """All channels, with the last two left empty. Velocity is in units of the usual speed there."""
    planes, cells = seen.planes, seen.cells
    grids = np.zeros((CHANNELS, *planes.packed.shape[1:]), np.float32)
    if len(cells):
        flat, usual = (
            grids.reshape(CHANNELS, -1),
            _UNIT * np.exp(expected.speed.mean.take(cells).clip(max=20)),
        )
        flat[_SPEED, cells] = (
            expected.speed.excess(seen.log_speed, cells).clip(0, 2 * _UNIT) / _UNIT
        )
        flat[_RIGHT, cells] = (planes.right_px_per_s.take(cells) / usual).clip(-2, 2)
        flat[_DOWN, cells] = (planes.down_px_per_s.take(cells) / usual).clip(-2, 2)
    grids[_FOREGROUND] = planes.foreground / _UNIT
    return grids


def _against_place(expected: Expectations, observation: Observation) -> Array:
    """On cells of twice the side."""
    seen = Measures(observation)
    grids = motion_against_place(expected, seen)
    grids[_LOOK] = unfamiliar(seen, expected.look) / _UNIT
    if seen.planes.has(Plane.LOW):
        grids[_LOW] = seen.planes.low * (1 - expected.lying_habit)
    halved = shrink(grids.reshape(-1, grids.shape[2]), 1).reshape(CHANNELS, -1, grids.shape[2] // 2)
    return np.asarray(halved * (np.abs(halved) > _FAINT))
