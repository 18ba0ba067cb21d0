"""The half of the loop that needs no model, which is all that learning runs."""

import math
from typing import NamedTuple

from oddwatch.analysis.meter import Meter, Metered
from oddwatch.arrays import Array, Pixels
from oddwatch.detectors.contract import Detector, Observation, Observer
from oddwatch.features.foreground import MAX_DWELL_S
from oddwatch.features.observer import PlanesObserver
from oddwatch.features.picture import Repeats, to_grey
from oddwatch.features.planes import Plane, frame_spec
from oddwatch.features.thing import MAX_UNSEEN_S
from oddwatch.features.tracker import Position, Tracked, track_id
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S, Frame, Sampler
from oddwatch.video.scaling import resize

TRACKING_HISTORY_S = MAX_DWELL_S  # of footage before a cut, for tracks to carry on across it


class Observed(NamedTuple):
    """All that scoring needs of one picture."""

    observation: Observation | None
    tracked: Tracked
    metered: Metered
    restarted: bool  # it began a new unbroken run
    repeated: bool  # it was the one before, written again
    origin: str
    run_s: float


class Observing:
    def __init__(self, detector: Detector, aspect: float | None = None) -> None:
        """Things are tracked only if the camera's `aspect` is given."""
        self._detector, self._aspect = detector, aspect
        self._time_s = -math.inf
        self._restart()

    @property
    def look(self) -> Pixels | None:
        return self._tracking.look if self._tracking else None

    def push(
        self, frame: Frame, run_s: float, hour: int | None = None, origin: str = ""
    ) -> Observed | None:
        """`run_s` is the frame's time on a clock that keeps going across files.

        `origin` stands for the content of the frame's recording, and goes into tracks' names.
        """
        if frame.lost or frame.pixels is None:
            return None
        restarted = frame.follows_break or not 0 < run_s - self._time_s <= MAX_FRAME_INTERVAL_S
        self._time_s, grey = run_s, to_grey(frame.pixels)
        if restarted:
            self._restart()
        metered, repeated = self._meter.push(grey, run_s), self._repeats.is_repeat(grey, run_s)
        planes = None if repeated else self._observer.observe(frame.pixels, run_s)
        seen, tracked = (
            None if planes is None else Observation(run_s, planes, hour),
            Tracked([], None),
        )
        if self._tracking and not repeated:
            tracked = self._tracking.push(frame, run_s, origin, self._observer, seen)
        return Observed(seen, tracked, metered, restarted, repeated, origin, run_s)

    def _restart(self) -> None:
        self._observer, self._repeats, self._meter = self._detector.observer(), Repeats(), Meter()
        self._tracking = _Tracking(self._aspect) if self._aspect else None


class _Tracking:
    """Tracks come from the same observer under any detector, shared if that uses it too."""

    def __init__(self, aspect: float) -> None:
        self._spec, self._observer = frame_spec(aspect), PlanesObserver()
        self._sampler = Sampler(self._spec.rate_hz)
        self._tracked = Tracked([], None)
        self._ids: dict[int, tuple[int, float]] = {}  # by number, with when it was last seen
        self._packed: Array | None = None

    @property
    def look(self) -> Pixels | None:
        return None if self._packed is None else self._packed[Plane.LOOK].astype("uint8")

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
