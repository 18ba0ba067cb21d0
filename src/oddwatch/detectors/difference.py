"""The baseline: how much the picture changed. It learns nothing but its alarm level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.detectors.contract import (
    Cue,
    Fitting,
    Maps,
    MergingDetector,
    Observation,
    Scorer,
    State,
    Stretch,
)
from oddwatch.features import planes
from oddwatch.features.cells import shrink
from oddwatch.features.neighbours import box_mean
from oddwatch.video.frames import FrameSpec


@dataclass(frozen=True)
class Difference(MergingDetector):
    cues: ClassVar[Mapping[str, Cue]] = {
        "change": Cue("More of the picture changes than usual", pooling="mean")
    }

    def frame_spec(self, aspect: float) -> FrameSpec:
        return planes.frame_spec(aspect)

    def fit(self, stretches: Sequence[Stretch], fitting: Fitting) -> State:
        return {}

    def scorer(self, state: State) -> Scorer:
        return _Stream


class _Stream:
    def __init__(self) -> None:
        self._before: Pixels | None = None

    def push(self, observation: Observation) -> Maps | None:
        before, self._before = self._before, observation.planes
        if before is None:
            return None
        change = cv2.absdiff(observation.planes, before).astype(np.float32) / 255
        return {"change": box_mean(shrink(change * change), 3)}
