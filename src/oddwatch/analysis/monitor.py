"""One camera's frames to events as they come, for a watch and for a caller's own loop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from oddwatch.analysis.frames import CallerFrames
from oddwatch.analysis.pipeline import Pipeline
from oddwatch.arrays import Array, Box, Grid, Pixels
from oddwatch.detectors.contract import Detector
from oddwatch.errors import ModelError
from oddwatch.events.builder import EventBuilder
from oddwatch.events.decisions import Decisions
from oddwatch.events.event import Event
from oddwatch.events.samples import LEAST_SCORE, Block, Sample, Status
from oddwatch.events.tracks import Paths, hex_id
from oddwatch.features.boxes import covered, rounded
from oddwatch.kernels.kernel import load_kernels
from oddwatch.model.file import UntrustedModelError, open_model
from oddwatch.model.model import Model
from oddwatch.paths import StrPath
from oddwatch.video.frames import Frame

_FORGET_AFTER_S = 30.0


@dataclass(frozen=True)
class Region:
    box: Box
    cue: str
    score: float
    track_id: str


@dataclass(frozen=True)
class Reading:
    time_s: float
    score: float  # 1.0 is the alarm level
    status: Status
    cue: str | None  # what gave the score
    box: Box | None
    regions: list[Region]  # the highest first; each box once, with its strongest cue
    heat: Grid | None = field(repr=False)  # where, in scores; None when nothing stirs
    ongoing: list[Event]  # events that have begun and may go on
    ended: list[Event]  # events that this frame brought to an end; each is given once


class Monitor:
    """One camera. Frames are uint8, grey or RGB (BGR with `bgr=True`), at any size and rate."""

    def __init__(
        self,
        model: Model | StrPath,
        *,
        sensitivity: float | None = None,
        bgr: bool = False,
        detector: str | Detector | None = None,
    ) -> None:
        """`detector` vouches for the code of your own that a model file names."""
        try:
            loaded = open_model(model, detector)
        except UntrustedModelError as error:
            raise ModelError(
                f"{model} was made by the detector {error.detector}, which is not part of "
                "oddwatch. "
                f'If you trust that code, call Monitor(..., detector="{error.detector}").'
            ) from None
        self._frames = CallerFrames(loaded.frame_spec, loaded.aspect, bgr=bgr)
        self._analyser = Analyser(loaded.with_alarm(sensitivity, None))
        load_kernels()  # now, and not between two of the caller's frames

    def push(self, frame: Pixels, time_s: float, *, clock: datetime | None = None) -> Reading:
        """`time_s` counts from any moment and must rise. `clock` gives the time of day."""
        return self._analyser.push(self._frames.take(frame, time_s), clock.hour if clock else None)

    def finish(self) -> list[Event]:
        """End the events that are still going, when the frames run out."""
        return self._analyser.events.finish()


class Analyser:
    def __init__(self, model: Model, origin: str = "") -> None:
        self._pipeline, self._origin = Pipeline(model, with_heat=True), origin
        self._cues, self._decisions = list(model.reasons), Decisions.of(model)
        self.paths = Paths()
        self.events = EventBuilder(model.reasons, self.paths.track)
        self.sample = Sample(-math.inf, Status.WARMING_UP)

    def use(self, model: Model) -> None:
        self._pipeline.use(model)
        self._decisions = Decisions.of(model)

    def push(self, frame: Frame, hour: int | None) -> Reading:
        """It leaves what the frame came to in `observed`, `sample` and `decided`."""
        self.paths.forget(self.sample.time_s - _FORGET_AFTER_S)
        self.observed = self._pipeline.observing.push(frame, frame.time_s, hour, self._origin)
        sample = self.sample = self._pipeline.score(frame, self.observed)
        self.paths.add(sample)
        self.decided = self._decisions.apply(Block.of([sample]), self._cues)
        ended = self.events.push(self.decided)
        regions = strongest_regions(self.decided.regions, self._cues)
        top = regions[0] if regions else None
        shown = top if top and top.score >= LEAST_SCORE else None
        return Reading(
            time_s=frame.time_s,
            score=math.nan if frame.lost else top.score if top else 0.0,
            status=sample.status,
            cue=shown.cue if shown else None,
            box=shown.box if shown else None,
            regions=regions,
            heat=None if sample.heat is None else sample.heat * self._decisions.sensitivity,
            ongoing=self.events.ongoing(doubted_since_s=self._pipeline.doubted_since_s),
            ended=ended,
        )


def strongest_regions(regions: Array, cues: Sequence[str]) -> list[Region]:
    """Of one frame. A box that lies on a stronger one of its own track says nothing new."""
    kept: list[Region] = []
    for _, track, cue, score, corners, _ in sorted(regions.tolist(), key=lambda row: -row[3]):
        region = Region(rounded(corners.tolist()), cues[cue], score, hex_id(track))
        if not any(
            r.track_id == region.track_id and covered(r.box, region.box) > 0.5 for r in kept
        ):
            kept.append(region)
    return kept
