"""The one loop behind files, live cameras and benchmarks: push a frame, get a sample. No I/O."""

import math

from oddwatch.arrays import Pixels
from oddwatch.detectors.contract import Detector, Observation
from oddwatch.events.health import Health
from oddwatch.events.samples import Sample, Status
from oddwatch.fusion import Fusion
from oddwatch.model.model import Model
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S, Frame


class Observing:
    """The half of the loop that needs no model, which is all that learning runs."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._observer = detector.observer()
        self._time_s = -math.inf
        self.restarted = True  # whether the latest picture began a new unbroken run

    def push(
        self, pixels: Pixels, time_s: float, *, follows_break: bool, hour: int | None
    ) -> Observation | None:
        self.restarted = follows_break or not 0 < time_s - self._time_s <= MAX_FRAME_INTERVAL_S
        self._time_s = time_s
        if self.restarted:
            self._observer = self._detector.observer()
        planes = self._observer.observe(pixels, time_s)
        return None if planes is None else Observation(time_s, planes, hour)


class Pipeline:
    def __init__(self, model: Model, *, with_heat: bool = False) -> None:
        self._with_heat = with_heat
        self._observing = Observing(model.detector)
        self._last = Sample(0.0, 0.0, Status.WARMING_UP)
        self.observation: Observation | None = None  # of the latest frame, for live learning
        self._model, self._fuse = model, Fusion(model, with_heat=with_heat)
        self._restart()

    def use(self, model: Model) -> None:
        """Score with another version of the model from now on."""
        learned_more = model.state is not self._model.state
        self._model, self._fuse = model, Fusion(model, with_heat=self._with_heat)
        if learned_more:
            self._restart()

    def _restart(self) -> None:
        self._stream, self._health = self._model.scorer(), Health(self._model.profile.views)

    @property
    def restarted(self) -> bool:
        return self._observing.restarted

    def push(self, frame: Frame, run_s: float, hour: int | None = None) -> Sample:
        """`run_s` is the frame's time on a clock that keeps going across files.

        Scores are at sensitivity 1; whoever reads them applies the sensitivity.
        """
        time_s, pixels = frame.time_s, frame.pixels
        self.observation = None
        if frame.lost:
            self._last = Sample(time_s, math.nan, Status.LOST)
            return self._last
        if pixels is None:
            status = Status.REPEATED if self._last.status == Status.ANALYSED else self._last.status
            return self._last.repeated(time_s, status)
        self.observation = self._observing.push(
            pixels, run_s, follows_break=frame.follows_break, hour=hour
        )
        if self.restarted:
            self._restart()
        condition = self._health.push(pixels, run_s)
        maps = self._stream.push(self.observation) if self.observation else None
        if maps is None:
            sample = Sample(time_s, 0.0, Status.WARMING_UP)
        else:
            sample = self._fuse(maps, time_s, self._health.brightness, hour)
        sample.condition, sample.brightness = condition, self._health.brightness
        sample.is_active = self._health.is_active
        self._last = sample
        return sample
