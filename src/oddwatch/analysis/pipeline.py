"""The one loop behind files, live cameras and benchmarks: push a frame, get a sample. No I/O."""

import math
from typing import NamedTuple

from oddwatch.analysis.fusion import Fusion
from oddwatch.analysis.health import Health
from oddwatch.analysis.regions import RegionTracker
from oddwatch.arrays import Array, Pixels
from oddwatch.detectors.contract import Detector, Observation, Observer
from oddwatch.events.samples import Condition, Sample, Status
from oddwatch.features.foreground import MAX_DWELL_S
from oddwatch.features.observer import PlanesObserver
from oddwatch.features.picture import Repeats, to_grey
from oddwatch.features.planes import Planes, frame_spec
from oddwatch.features.tracker import MAX_UNSEEN_S, Position, Tracked, track_id
from oddwatch.model.model import Model
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S, Frame, Sampler
from oddwatch.video.scaling import resize

TRACKING_HISTORY_S = MAX_DWELL_S  # of footage before a cut, for tracks to carry on across it


class Observing:
    """The part of the loop that needs no model, which is all that learning runs."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self.observer = detector.observer()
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
            self.observer, self._repeats = self._detector.observer(), Repeats()
        self.repeated = self._repeats.is_repeat(to_grey(pixels), time_s)
        planes = None if self.repeated else self.observer.observe(pixels, time_s)
        return None if planes is None else Observation(time_s, planes, hour)


class Tracking:
    """Tracks come from the same observer under any detector, shared if that uses it too."""

    def __init__(self, aspect: float) -> None:
        self._spec, self._observer = frame_spec(aspect), PlanesObserver()
        self._sampler = Sampler(self._spec.rate_hz)
        self._tracked = Tracked([], None)
        self._ids: dict[int, tuple[int, float]] = {}  # by number, with when it was last seen
        self._packed: Array | None = None

    @property
    def look(self) -> Array | None:
        return None if self._packed is None else Planes(self._packed).look

    def push(
        self, frame: Frame, run_s: float, origin: str, observer: Observer, seen: Observation | None
    ) -> Tracked:
        """`observer` is the detector's, which has just made `seen` of the frame."""
        packed = seen.planes if seen else None
        if type(observer) is not PlanesObserver:
            observer, packed = self._observer, None
            if frame.pixels is not None and self._sampler.wants(run_s):
                packed = observer.observe(resize(to_grey(frame.pixels), self._spec), run_s)
        if packed is not None:
            positions, owners, alterations = observer.tracked
            named = [self._named(position, run_s, origin, frame.time_s) for position in positions]
            self._ids = {
                n: one for n, one in self._ids.items() if run_s - one[1] <= 2 * MAX_UNSEEN_S
            }
            self._tracked, self._packed = Tracked(named, owners), packed
            own = [one.shifted(frame.time_s - run_s) for one in alterations]
            return Tracked(named, owners, own)
        return self._tracked

    def _named(self, position: Position, run_s: float, origin: str, time_s: float) -> Position:
        known = self._ids.get(position.track)
        track = known[0] if known else track_id(origin, time_s, position.box)
        self._ids[position.track] = track, run_s
        return Position(track, *position[1:])


class Observed(NamedTuple):
    """All that scoring needs of one picture."""

    observation: Observation | None
    tracked: Tracked
    restarted: bool
    origin: str
    run_s: float
    condition: Condition
    brightness: int
    is_active: bool


class Pipeline:
    """`observe` and `score` share no state, so each may run in a process of its own."""

    def __init__(self, model: Model, *, with_heat: bool = False) -> None:
        self._with_heat = with_heat
        self._observing, self.tracking = Observing(model.detector), Tracking(model.aspect)
        self._last = Sample(0.0, Status.WARMING_UP)
        self._model, self._fusion, self._untracked = model, Fusion(model), RegionTracker()
        self._stream, self._health = model.scorer(), Health(model.profile.views)

    @property
    def doubted_since_s(self) -> float:
        return self._health.doubted_since_s

    def use(self, model: Model) -> None:
        """Score with another version of the model from now on."""
        if model.state is not self._model.state:
            self._stream, self._health = model.scorer(), Health(model.profile.views)
        self._model, self._fusion = model, Fusion(model)

    def observe(self, frame: Frame, run_s: float, hour: int | None, origin: str) -> Observed | None:
        """`run_s` is the frame's time on a clock that keeps going across files.

        `origin` stands for the content of the frame's recording, and goes into tracks' names.
        """
        if frame.lost or frame.pixels is None:
            return None
        observing = self._observing
        observation = observing.push(
            frame.pixels, run_s, follows_break=frame.follows_break, hour=hour
        )
        if restarted := observing.restarted:
            self._health = Health(self._model.profile.views)
            self.tracking = Tracking(self._model.aspect)
        health = self._health
        condition = health.push(to_grey(frame.pixels), run_s)
        if observing.repeated:
            return None
        tracked = self.tracking.push(frame, run_s, origin, observing.observer, observation)
        state = (condition, health.brightness, health.is_active)
        return Observed(observation, tracked, restarted, origin, run_s, *state)

    def score(self, frame: Frame, observed: Observed | None) -> Sample:
        """At sensitivity 1, and before any zone or verdict: see `Decisions`."""
        if frame.lost:
            self._last = Sample(frame.time_s, Status.LOST)
            return self._last
        if observed is None:
            status = Status.REPEATED if self._last.status == Status.ANALYSED else self._last.status
            return self._last.repeated(frame.time_s, status)
        seen, tracked, restarted, origin, run_s = observed[:5]
        if restarted:
            self._stream, self._untracked = self._model.scorer(), RegionTracker()
        sample = self._last = Sample(frame.time_s, Status.WARMING_UP, (), *observed[5:])
        sample.positions, sample.alterations = tracked.positions, tracked.alterations
        if seen and (maps := self._stream.push(seen)) is not None:
            sample.status, sample.regions = Status.ANALYSED, self._fusion.regions(maps, tracked)
            sample.hour = -1 if seen.hour is None else seen.hour
            self._untracked.link(sample, run_s, origin)
            if self._with_heat:
                sample.heat = self._fusion.heat(maps)
                sample.raw = self._fusion.pooling.row(frame.time_s, maps)
        return sample
