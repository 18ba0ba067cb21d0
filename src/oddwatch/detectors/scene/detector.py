"""The `scene` detector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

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
from oddwatch.detectors.scene.memory import remember
from oddwatch.detectors.scene.portrait import draw_habits
from oddwatch.detectors.scene.stream import SceneStream
from oddwatch.features import planes
from oddwatch.features.foreground import MAX_DWELL_S
from oddwatch.video.frames import FrameSpec


@dataclass(frozen=True)
class Scene(MergingDetector):
    cues: ClassVar[Mapping[str, Cue]] = {
        "speed": Cue("Moving much faster than usual for this spot", 1.8),
        "direction": Cue("Moving in a direction that is rare here", 0.55, steepness=2),
        "size": Cue("An unusual size or shape for this spot", 2.0, steepness=2),
        "presence": Cue("Present where almost nothing goes", 0.7, steepness=2),
        "timing": Cue("Movement at a time when the scene is usually still", 0.6),
        "stay": Cue(
            "Someone or something stays where nothing usually does",
            3.0,
            MAX_DWELL_S,
            steepness=2,
            fades_after_s=MAX_DWELL_S - 15,  # its alarm comes at 12 s
        ),
        "standing": Cue("Someone stands where the view is usually clear", 0.6, 20.0, steepness=2),
        "scatter": Cue("A crowd scatters", 1.8, is_widespread=True),
    }
    history_s: ClassVar[float] = MAX_DWELL_S + 10

    def frame_spec(self, aspect: float) -> FrameSpec:
        return planes.frame_spec(aspect)

    def observer(self) -> Observer:
        return planes.PlanesObserver()

    def fit(self, stretches: Sequence[Stretch], fitting: Fitting) -> State:
        return remember(stretches)

    def scorer(self, state: State) -> Scorer:
        return partial(SceneStream, Expectations(state))

    def draw(self, state: State, picture: Pixels) -> Pixels:
        return draw_habits(Expectations(state), picture)
