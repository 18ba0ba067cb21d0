"""The two ways in which ordinary footage joins a live model's state."""

from concurrent.futures import Future
from typing import Any, Protocol

from oddwatch.detectors.contract import Detector, Fitting, MergingDetector, State, Stretch
from oddwatch.live.background import background_threads

_MAX_TUNING_STRETCHES = 6
_TUNER = background_threads(1)


class Learner[Part](Protocol):
    def part(self, stretch: Stretch) -> Part:
        """What is kept of a stretch until it is known to be ordinary."""

    def add(self, part: Part) -> None: ...

    def updated(self, state: State, keep: float) -> State | None:
        """With all that was added, and `keep` of the past. None if that is not ready yet."""


class Merging:
    def __init__(self, detector: MergingDetector) -> None:
        self._detector = detector
        self._states: list[State] = []

    def part(self, stretch: Stretch) -> State:
        return self._detector.fit([stretch], Fitting())

    def add(self, part: State) -> None:
        self._states = [self._detector.merge([*self._states, part])]

    def updated(self, state: State, keep: float) -> State | None:
        states, self._states = self._states, []
        return self._detector.merge([state, *states], [keep, 1.0]) if states else None


class Tuning:
    """It trains in the background, while the camera goes on with the model that it has."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._stretches: list[Stretch] = []
        self._job: Future[State] | None = None

    def part(self, stretch: Stretch) -> Stretch:
        return stretch

    def add(self, part: Stretch) -> None:
        if len(self._stretches) >= _MAX_TUNING_STRETCHES:
            del self._stretches[::2]
        self._stretches.append(part)

    def updated(self, state: State, keep: float) -> State | None:
        if self._job is None and self._stretches:
            self._job = _TUNER.submit(self._detector.tune, state, self._stretches)
            self._stretches = []
        if self._job is None or not self._job.done():
            return None
        job, self._job = self._job, None
        return job.result()


def learner_for(detector: Detector) -> Learner[Any] | None:
    if isinstance(detector, MergingDetector):
        return Merging(detector)
    return Tuning(detector) if type(detector).tune is not Detector.tune else None
