"""What a detector is. docs/detectors.md walks through writing one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Protocol

from oddwatch.arrays import Array, Grid, Pixels
from oddwatch.progress import OnProgress, ignore_progress
from oddwatch.video.frames import FrameSpec


@dataclass(frozen=True, slots=True)
class Observation:
    time_s: float
    planes: Array  # whatever the detector's observer made of the frame
    hour: int | None = None  # on the camera's clock, if that is known


type Tells = Literal["manner", "incident", "change"]
type Stretch = Sequence[Observation]  # consecutive, with no break inside
type State = dict[str, Array]
type Maps = Mapping[str, Grid]  # by cue; zero or more, higher is stranger


@dataclass(frozen=True, slots=True)
class Cue:
    """One kind of evidence, calibrated on its own."""

    reason: str
    min_level: float = 0.0  # for maps in absolute units: below this is never an alarm
    episode_s: float = 5.0  # peaks closer than this are the same occurrence
    steepness: float = 1.0  # above 1, the cue stays quieter until it nears its alarm level
    pooling: Literal["max", "mean"] = "max"  # from the map to the frame's raw score
    is_widespread: bool = False  # the box takes in every strong region, not only the strongest
    fades_after_s: float = math.inf  # an event this long ends because its cause became background
    # An incident is one certain moment, so it has its own event, and its level is `min_level`.
    # A change is an incident that is shown as before and after.
    tells: Tells = "manner"


class Reason(NamedTuple):
    """What events need of a cue. Results keep it, so that they can do without the model."""

    text: str
    tells: Tells = "manner"


type Reasons = Mapping[str, Reason]  # by cue, in the detector's order


class Observer(Protocol):
    def observe(self, pixels: Pixels, time_s: float) -> Array | None:
        """The frame's planes, or None while more frames are needed."""


class Stream(Protocol):
    def push(self, observation: Observation) -> Maps | None:
        """A map for each cue that has something to say, or None while warming up."""


@dataclass(frozen=True)
class Fitting:
    """What a fit may use beside the footage."""

    held_out: Sequence[Stretch] = ()  # for early stopping; never learn from it
    start_from: State | None = None  # when footage is added to a model
    checkpoints: Path | None = None  # a folder that outlives a crash
    on_progress: OnProgress = field(default=ignore_progress)


class Detector(ABC):
    """Subclass as a frozen dataclass: its fields are the settings that a model file keeps."""

    history_s: ClassVar[float] = 2.0  # how far back a score reaches
    prefers_gpu: ClassVar[bool] = False
    earlier_settings: ClassVar[Mapping[str, object]] = {}  # of models saved before these existed

    @property
    def is_on_gpu(self) -> bool:
        """Whether it has one on this machine, which it must then not share among processes."""
        return self.prefers_gpu

    @property
    @abstractmethod
    def cues(self) -> Mapping[str, Cue]:
        """At most 16. A plain class attribute will do."""

    @abstractmethod
    def frame_spec(self, aspect: float) -> FrameSpec:
        """The frames it wants from a camera of this shape."""

    def observer(self) -> Observer:
        """The part of the work that needs no model. Made anew after each break in the footage."""
        return PlainPixels()

    @abstractmethod
    def fit(self, stretches: Sequence[Stretch], fitting: Fitting) -> State: ...

    @abstractmethod
    def scorer(self, state: State) -> Scorer:
        """Prepare the state for use, once for any number of streams."""

    def tune(self, state: State, stretches: Sequence[Stretch]) -> State:
        """The state after a little more ordinary footage. If this is overridden, a watch adapts."""
        return state

    def training_steps(self, state: State) -> int | None:
        return None

    def draw(self, state: State, picture: Pixels) -> Pixels:
        """Show what was learned on an RGB picture of the scene."""
        return picture

    def explain(self, state: State, stretch: Stretch) -> Pixels | None:
        """An RGB picture of the detector's workings on the stretch's last frame."""
        return None


class Scorer(Protocol):
    def __call__(self) -> Stream:
        """A stream for one unbroken run of observations."""


class MergingDetector(Detector):
    """A detector whose fits of separate parts combine into the fit of them all.

    Such a detector learns in parallel, is calibrated on all of its footage, and adapts live.
    """

    def merge(self, states: Sequence[State], weights: Sequence[float] | None = None) -> State:
        """By default a state is a set of sums."""
        pairs = list(zip(states, weights or [1.0] * len(states), strict=True))
        return {name: sum(state[name] * weight for state, weight in pairs) for name in states[0]}  # type: ignore[misc]


class PlainPixels:
    def observe(self, pixels: Pixels, time_s: float) -> Array:
        return pixels
