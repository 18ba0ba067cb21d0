"""One camera's frames to events as they come, for a watch and for a caller's own loop."""

import math
from dataclasses import dataclass, field
from datetime import datetime

import cv2
import numpy as np

from oddwatch.analysis.pipeline import Pipeline
from oddwatch.arrays import Box, Grid, Pixels
from oddwatch.errors import UsageError
from oddwatch.events.builder import EventBuilder
from oddwatch.events.event import Event
from oddwatch.events.samples import Status, to_records
from oddwatch.model.file import load_model
from oddwatch.model.model import Model
from oddwatch.paths import StrPath
from oddwatch.video.frames import Frame, Sampler
from oddwatch.video.scaling import resize


class Monitor:
    """One camera. Frames are uint8, grey or RGB (BGR with `bgr=True`), at any size and rate."""

    def __init__(
        self, model: Model | StrPath, *, sensitivity: float | None = None, bgr: bool = False
    ) -> None:
        loaded = model if isinstance(model, Model) else load_model(model)
        self._model = loaded.with_alarm(sensitivity, None)
        self._spec = loaded.frame_spec
        self._is_bgr = bgr
        self._analyser, self._sampler = Analyser(self._model), Sampler(self._spec.rate_hz)
        self._time_s = -math.inf

    def push(self, frame: Pixels, time_s: float, *, clock: datetime | None = None) -> Reading:
        """`time_s` counts from any moment and must rise. `clock` gives the time of day."""
        self._check(frame, time_s)
        self._time_s = time_s = float(time_s)
        pixels = None
        if self._sampler.wants(time_s):
            pixels = resize(self._converted(frame), self._spec)
        return self._analyser.push(Frame(0, time_s, pixels), clock.hour if clock else None)

    def finish(self) -> list[Event]:
        """End the events that are still going, when the frames run out."""
        return self._analyser.events.finish()

    def _converted(self, frame: Pixels) -> Pixels:
        """To grey or RGB, whichever the detector wants."""
        if frame.ndim == 2:
            return cv2.cvtColor(frame, cv2.COLOR_GRAY2RGB) if self._spec.colour else frame
        if self._spec.colour:
            return cv2.cvtColor(frame, cv2.COLOR_BGRA2RGB if self._is_bgr else cv2.COLOR_RGBA2RGB)
        return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY if self._is_bgr else cv2.COLOR_RGB2GRAY)

    def _check(self, frame: Pixels, time_s: float) -> None:
        is_picture = isinstance(frame, np.ndarray) and frame.size and frame.ndim >= 2
        if not is_picture or frame.dtype != np.uint8 or frame.shape[2:] not in ((), (3,), (4,)):
            got = (
                f"{frame.dtype} {frame.shape}"
                if isinstance(frame, np.ndarray)
                else type(frame).__name__
            )
            raise UsageError(
                f"A frame must be uint8 (height, width) or (height, width, 3); got {got}."
            )
        self._model.check_shape("The frame", frame.shape[1] / frame.shape[0])
        if not self._time_s < time_s < math.inf:
            raise UsageError(f"Times must rise: {time_s} came after {self._time_s}.")


@dataclass(frozen=True)
class Reading:
    time_s: float
    score: float  # 1.0 is the alarm level
    status: Status
    cue: str | None  # what gave the score
    box: Box | None
    heat: Grid | None = field(repr=False)  # where, in scores; None when nothing stirs
    ongoing: list[Event]  # events that have begun and may go on
    ended: list[Event]  # events that this frame brought to an end; each is given once


class Analyser:
    def __init__(self, model: Model) -> None:
        self._pipeline = Pipeline(model, with_heat=True)
        self._cues = list(model.reasons)
        self.events = EventBuilder(model.reasons, model.profile.sensitivity)

    def use(self, model: Model) -> None:
        self._pipeline.use(model)
        self.events.sensitivity = model.profile.sensitivity

    def push(self, frame: Frame, hour: int | None) -> Reading:
        """It leaves what the frame came to in `observed` and `sample`."""
        self.observed = self._pipeline.observe(frame, frame.time_s, hour)
        sample = self.sample = self._pipeline.score(frame, self.observed)
        ended, sensitivity = self.events.push(to_records([sample])), self.events.sensitivity
        return Reading(
            time_s=frame.time_s,
            score=sample.score * sensitivity,
            status=sample.status,
            cue=self._cues[sample.cue] if sample.score else None,
            box=sample.box if sample.score else None,
            heat=None if sample.heat is None else sample.heat * sensitivity,
            ongoing=self.events.ongoing,
            ended=ended,
        )
