"""The inputs of the networks in models from release 0.1, which must go on scoring as they did."""

from collections.abc import Mapping
from typing import ClassVar

import cv2
import numpy as np
from torch import Tensor

from oddwatch.arrays import Array, Pixels
from oddwatch.detectors.contract import Cue, Maps, Observer, State
from oddwatch.detectors.networks.inputs import REASON, Input, Prepare
from oddwatch.detectors.networks.layers import Reconstruction
from oddwatch.detectors.networks.places import Places, expectations, motion_against_place
from oddwatch.detectors.scene.measures import Measures
from oddwatch.features.neighbours import box_mean
from oddwatch.features.planes import RATE_HZ
from oddwatch.video.frames import FrameSpec, size_for

_CHANGE_UNIT = 32.0  # grey levels
_REGION_CELLS = 5


class Differences(Input):
    """Each frame less the one before. The error is scaled by what is usual at its place."""

    cues: ClassVar[Mapping[str, Cue]] = {"error": Cue(REASON)}
    fades_s: ClassVar[Mapping[str, float]] = {"error": 0.3}

    def frame_spec(self, aspect: float) -> FrameSpec:
        width, height = size_for(aspect, 288 * 192, 16)
        return FrameSpec(width + 3, height + 3, RATE_HZ)

    def observer(self) -> Observer:
        return _DifferenceObserver()

    def preparer(self, state: State) -> Prepare:
        return lambda seen: seen.planes[None] / np.float32(_CHANGE_UNIT)

    def maps(self, error: Array, rebuilt: Reconstruction, state: State) -> Maps:
        size = [length // 4 for length in error.shape[:0:-1]]
        cells = np.sqrt(cv2.resize(np.square(error[0]), size, interpolation=cv2.INTER_AREA))
        return {
            "error": box_mean(
                (cells / state.get("error_scale", 1)).astype(np.float32), _REGION_CELLS
            )
        }


class _DifferenceObserver:
    def __init__(self) -> None:
        self._before: Pixels | None = None

    def observe(self, pixels: Pixels, time_s: float) -> Array | None:
        before, self._before = self._before, pixels
        return None if before is None else cv2.subtract(pixels, before, dtype=cv2.CV_8S)


class Motion(Places):
    """Speed beyond the usual, velocity and foreground, on single cells."""

    cues: ClassVar[Mapping[str, Cue]] = {
        "error": Cue(REASON),
        "addressing": Cue("Motion that matches nothing in the network's memory", steepness=3),
    }
    fades_s: ClassVar[Mapping[str, float]] = {"error": 0.3, "addressing": 0.3}

    def preparer(self, state: State) -> Prepare:
        expected = expectations(state)
        return lambda observation: np.concatenate(
            (2 * (grids := motion_against_place(expected, Measures(observation)))[:1], grids[1:4])
        )

    def maps(self, error: Array, rebuilt: Reconstruction, state: State) -> Maps:
        maps = {"error": np.sqrt(np.square(error).sum(axis=0))}
        for recall in rebuilt.recalls[-1:]:
            mismatch = recall.mismatch[0].clamp(min=0).cpu().numpy()
            maps["addressing"] = cv2.resize(mismatch, error.shape[:0:-1])
        return {name: box_mean(grid, _REGION_CELLS) for name, grid in maps.items()}

    def spoiled(self, windows: Tensor, random: np.random.Generator) -> Tensor:
        return windows
