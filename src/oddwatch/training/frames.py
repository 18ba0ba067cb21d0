"""Learning from the frames of a caller's own loop."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from oddwatch.analysis.frames import CallerFrames, aspect_of, convert
from oddwatch.analysis.observing import Observing
from oddwatch.arrays import Pixels
from oddwatch.errors import UsageError
from oddwatch.footage.wallclock import Clock
from oddwatch.model.model import Model, Origin
from oddwatch.model.views import View, summarise
from oddwatch.parallel.workers import Workers
from oddwatch.progress import OnProgress, Progress
from oddwatch.training import spool
from oddwatch.training.folds import Folds, stretch_length_s
from oddwatch.training.observing import Setup, Spool, Spooler, fit_folds
from oddwatch.training.trainer import Training
from oddwatch.video.scaling import resize
from oddwatch.video.stills import display_spec, to_jpeg

type TimedFrame = tuple[Pixels, float] | tuple[Pixels, float, datetime | None]

_SOURCE = "The loop"


def train_on_frames(
    frames: Iterator[Any], training: Training, scratch: Path, on_progress: OnProgress, *, bgr: bool
) -> Model:
    """They are observed as they come, and none is held."""
    detector, base = training.detector, training.base
    first = _checked(next(frames))
    shown = aspect_of(first[0])
    aspect = base.aspect if base else shown
    spec = base.frame_spec if base else detector.frame_spec(aspect)
    taker, observing, spooler = CallerFrames(spec, aspect, bgr=bgr), Observing(detector), Spooler()
    rgb = convert(first[0], colour=True, bgr=bgr)
    origin = Origin(
        rgb.shape[1], rgb.shape[0], 0.0, 1, (_SOURCE,), to_jpeg(resize(rgb, display_spec(aspect)))
    )
    spooled = Spool(scratch / "0.observations", 0)
    views: tuple[View, ...] = ()
    with spooled.path.open("wb") as file:
        for number, (picture, time_s, clock) in enumerate(chain([first], map(_checked, frames))):
            frame = taker.take(picture, time_s)
            spooler.push(file, observing.push(frame, frame.time_s, clock.hour if clock else None))
            if number % 1000 == 0:
                views = summarise((*views, *spooler.take_views()))
                on_progress(Progress("Learning", frame.time_s - first[1], None))
    seconds = sum(run.times_s[-1] - run.times_s[0] for run in spool.runs(spooled.path))
    setup = Setup(detector, spec, Clock(), stretch_length_s(seconds), training.zones)
    folds = Folds(setup, Workers(), on_progress, base)
    folds.add(spooled, fit_folds(setup, spooled, summarise((*views, *spooler.take_views()))))
    return folds.conclude(origin)


def _checked(item: Any) -> tuple[Pixels, float, datetime | None]:
    match item:
        case (picture, time_s):
            return picture, time_s, None
        case (picture, time_s, datetime() | None as clock):
            return picture, time_s, clock
    raise UsageError("Give each frame with its time: (frame, time_s), or (frame, time_s, clock).")
