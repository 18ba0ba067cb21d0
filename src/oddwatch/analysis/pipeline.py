"""The one loop behind files, live cameras and benchmarks: push a frame, get a sample. No I/O."""

from oddwatch.analysis.fusion import Fusion
from oddwatch.analysis.health import Health
from oddwatch.analysis.observing import Observed, Observing
from oddwatch.analysis.regions import RegionTracker
from oddwatch.events.samples import Sample, Status
from oddwatch.model.model import Model
from oddwatch.video.frames import Frame


class Pipeline:
    """`score` takes what `observing.push` made of a frame, now or while the model was learned."""

    def __init__(self, model: Model, *, with_heat: bool = False) -> None:
        self.observing = Observing(model.detector, model.aspect)
        self._with_heat, self._last = with_heat, Sample(0.0, Status.WARMING_UP)
        self._model, self._fusion, self._untracked = model, Fusion(model), RegionTracker()
        self._stream, self._health = model.scorer(), Health(model.profile.views)

    @property
    def doubted_since_s(self) -> float:
        return self._health.doubted_since_s

    def use(self, model: Model) -> None:
        """Score with another version of the model from now on."""
        if model.state is not self._model.state:
            self._stream = model.scorer()
            self._health.use(model.profile.views)
        self._model, self._fusion = model, Fusion(model)

    def score(self, frame: Frame, observed: Observed | None) -> Sample:
        """At sensitivity 1, and before any zone or verdict: see `Decisions`."""
        if frame.lost:
            self._last = Sample(frame.time_s, Status.LOST)
            return self._last
        if observed is None:
            return self._repeated(frame)
        seen, tracked, metered, restarted, repeated, origin, run_s = observed
        if restarted:
            self._stream, self._untracked = self._model.scorer(), RegionTracker()
            self._health = Health(self._model.profile.views)
        condition = self._health.push(metered, run_s)
        if repeated:
            return self._repeated(frame)
        state = (condition, self._health.brightness, metered.is_active)
        sample = self._last = Sample(frame.time_s, Status.WARMING_UP, (), *state)
        sample.positions, sample.alterations = tracked.positions, tracked.alterations
        if seen and (maps := self._stream.push(seen)) is not None:
            sample.status, sample.regions = Status.ANALYSED, self._fusion.regions(maps, tracked)
            sample.hour = -1 if seen.hour is None else seen.hour
            self._untracked.link(sample, run_s, origin)
            if self._with_heat:
                sample.raw, sample.heat = self._fusion.raw_and_heat(frame.time_s, maps)
        return sample

    def _repeated(self, frame: Frame) -> Sample:
        status = Status.REPEATED if self._last.status == Status.ANALYSED else self._last.status
        return self._last.repeated(frame.time_s, status)
