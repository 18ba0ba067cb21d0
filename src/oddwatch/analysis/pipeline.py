"""The one loop behind files, live cameras and benchmarks: push a frame, get a sample. No I/O."""

import math
from typing import NamedTuple

from oddwatch.analysis.fusion import Fusion
from oddwatch.analysis.health import Health
from oddwatch.arrays import Pixels
from oddwatch.detectors.contract import Detector, Observation
from oddwatch.events.samples import Condition, Sample, Status
from oddwatch.features.picture import Repeats, to_grey
from oddwatch.model.model import Model
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S, Frame


class Observing:
    """The part of the loop that needs no model, which is all that learning runs."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._observer = detector.observer()
        self._repeats = Repeats()
        self._time_s = -math.inf
        self.restarted = True  # whether the latest picture began a new unbroken run
        self.repeated = False  # whether it was the one before, written again

    def push(
        self, pixels: Pixels, time_s: float, *, follows_break: bool, hour: int | None
    ) -> Observation | None:
        self.restarted = follows_break or not 0 < time_s - self._time_s <= MAX_FRAME_INTERVAL_S
        self._time_s = time_s
        if self.restarted:
            self._observer, self._repeats = self._detector.observer(), Repeats()
        self.repeated = self._repeats.is_repeat(to_grey(pixels), time_s)
        planes = None if self.repeated else self._observer.observe(pixels, time_s)
        return None if planes is None else Observation(time_s, planes, hour)


class Observed(NamedTuple):
    """All that scoring needs of one picture."""

    observation: Observation | None
    restarted: bool
    condition: Condition
    brightness: int
    is_active: bool


class Pipeline:
    """`observe` and `score` share no state, so each may run in a process of its own."""

    def __init__(self, model: Model, *, with_heat: bool = False) -> None:
        self._with_heat = with_heat
        self._observing = Observing(model.detector)
        self._last = Sample(0.0, 0.0, Status.WARMING_UP)
        self._model, self._fuse = model, Fusion(model, with_heat=with_heat)
        self._stream, self._health = model.scorer(), Health(model.profile.views)

    def use(self, model: Model) -> None:
        """Score with another version of the model from now on."""
        if model.state is not self._model.state:
            self._stream, self._health = model.scorer(), Health(model.profile.views)
        self._model, self._fuse = model, Fusion(model, with_heat=self._with_heat)

    def observe(self, frame: Frame, run_s: float, hour: int | None) -> Observed | None:
        """`run_s` is the frame's time on a clock that keeps going across files."""
        if frame.lost or frame.pixels is None:
            return None
        observation = self._observing.push(
            frame.pixels, run_s, follows_break=frame.follows_break, hour=hour
        )
        if restarted := self._observing.restarted:
            self._health = Health(self._model.profile.views)
        health = self._health
        condition = health.push(to_grey(frame.pixels), run_s)
        if self._observing.repeated:
            return None
        return Observed(observation, restarted, condition, health.brightness, health.is_active)

    def score(self, frame: Frame, observed: Observed | None) -> Sample:
        """Scores are at sensitivity 1; whoever reads them applies the sensitivity."""
        if frame.lost:
            self._last = Sample(frame.time_s, math.nan, Status.LOST)
            return self._last
        if observed is None:
            status = Status.REPEATED if self._last.status == Status.ANALYSED else self._last.status
            return self._last.repeated(frame.time_s, status)
        if observed.restarted:
            self._stream = self._model.scorer()
        seen = observed.observation
        if seen and (maps := self._stream.push(seen)) is not None:
            sample = self._fuse(maps, frame.time_s, observed.brightness, seen.hour)
        else:
            sample = Sample(frame.time_s, 0.0, Status.WARMING_UP)
        sample.condition, sample.brightness = observed.condition, observed.brightness
        sample.is_active = observed.is_active
        self._last = sample
        return sample
