"""The `scene` detector, and a picture of what it has learned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.detectors.contract import (
    Cue,
    Fitting,
    MergingDetector,
    Observer,
    Scorer,
    State,
    Stretch,
)
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.measures import DIRECTIONS
from oddwatch.detectors.scene.memory import completed, remember
from oddwatch.detectors.scene.stream import SceneStream
from oddwatch.features import planes
from oddwatch.features.foreground import MAX_DWELL_S
from oddwatch.features.observer import PlanesObserver
from oddwatch.video.frames import FrameSpec

_BUSY_TINT = np.array((0, 150, 255))
_ARROW_EVERY_CELLS = 6
_MIN_VISITS = 2.0


@dataclass(frozen=True)
class Scene(MergingDetector):
    cues: ClassVar[Mapping[str, Cue]] = {
        "speed": Cue("Moving much faster than usual for this spot", 1.6),
        "direction": Cue("Moving in a direction that is rare here", 0.55, steepness=2),
        "size": Cue("An unusual size or shape for this spot", 2.9, steepness=2),
        "presence": Cue("Present where almost nothing goes", 0.7, steepness=2),
        "timing": Cue("Movement at a time when the scene is usually still", 0.6),
        "stay": Cue(
            "Someone or something stays where nothing usually does",
            3.0,
            MAX_DWELL_S,
            steepness=2,
            fades_after_s=MAX_DWELL_S - 15,  # its alarm comes at 12 s
        ),
        "standing": Cue(
            "Someone stands or something lies where the view is usually clear",
            0.75,
            20.0,
            steepness=2,
        ),
        "scatter": Cue("A crowd scatters", 1.6, is_widespread=True),
        "down": Cue("A person is down, and keeps still", 0.75, tells="incident"),
        "removed": Cue("Something was taken away", 0.6, steepness=2, tells="change"),
        "appeared": Cue("Something is newly there", 0.6, steepness=2, tells="change"),
    }
    history_s: ClassVar[float] = MAX_DWELL_S + 10

    def frame_spec(self, aspect: float) -> FrameSpec:
        return planes.frame_spec(aspect)

    def observer(self) -> Observer:
        return PlanesObserver()

    def fit(self, stretches: Sequence[Stretch], fitting: Fitting) -> State:
        return remember(stretches)

    def merge(self, states: Sequence[State], weights: Sequence[float] | None = None) -> State:
        return super().merge([completed(state) for state in states], weights)

    def scorer(self, state: State) -> Scorer:
        return partial(SceneStream, Expectations(state))

    def draw(self, state: State, picture: Pixels) -> Pixels:
        return draw_motion(Expectations(state), picture)


def draw_motion(expected: Expectations, picture: Pixels) -> Pixels:
    """Busy places are tinted. Arrows show each common direction, longer where it is faster."""
    height, width = picture.shape[:2]
    visits = expected.visits
    busy = cv2.resize(np.sqrt(visits / max(float(visits.max()), 1.0)), (width, height))[..., None]
    drawn: Pixels = (picture * (0.8 - 0.45 * busy) + _BUSY_TINT * 0.55 * busy).astype(np.uint8)
    visited = visits > max(_MIN_VISITS, 0.03 * float(visits.max()))
    if not visited.any():
        return drawn
    speed = np.exp(expected.speed.mean - expected.speed.mean[visited].max())
    cell_px, step = width / visits.shape[1], _ARROW_EVERY_CELLS
    shares = expected.direction_share
    is_peak = (shares >= np.roll(shares, 1, 0)) & (shares > np.roll(shares, -1, 0))
    for direction, row, column in np.argwhere(is_peak & (shares > 1.5 / DIRECTIONS) & visited):
        if row % step == column % step == step // 2:
            angle = 2 * np.pi * direction / DIRECTIONS
            start = (np.array((column, row)) + 0.5) * cell_px
            reach = 0.7 * step * cell_px * speed[row, column]
            end = start + reach * np.array((np.cos(angle), np.sin(angle)))
            ends = start.astype(int).tolist(), end.astype(int).tolist()
            cv2.arrowedLine(drawn, ends[0], ends[1], (255, 255, 255), 2, cv2.LINE_AA, tipLength=0.3)
    return drawn
