"""A camera's first minutes. What it observes goes to disk in blocks, so a restart loses little."""

from pathlib import Path
from typing import BinaryIO

import msgspec

from oddwatch import __version__
from oddwatch.analysis.observing import Observing
from oddwatch.detectors.contract import Detector
from oddwatch.files import write_atomically
from oddwatch.footage.wallclock import Clock
from oddwatch.model.model import Model, Origin
from oddwatch.model.views import View
from oddwatch.model.zones import Zones
from oddwatch.parallel.workers import Workers
from oddwatch.progress import ignore_progress
from oddwatch.training.folds import Folds, stretch_length_s
from oddwatch.training.observing import Setup, Spool, Spooler, fit_folds
from oddwatch.video.frames import Frame, FrameSpec


class _Block(msgspec.Struct):
    seconds: float
    views: tuple[View, ...]


class FirstModel:
    def __init__(
        self, folder: Path, detector: Detector, spec: FrameSpec, needed_s: float, zones: Zones
    ) -> None:
        # Another release's observations may be laid out otherwise.
        name = f"{type(detector).__name__}-{spec.width}x{spec.height}-{__version__}"
        self._folder = folder / name
        self._folder.mkdir(parents=True, exist_ok=True)
        self._setup = Setup(detector, spec, Clock(), stretch_length_s(needed_s), zones)
        self._needed_s = needed_s
        self._blocks = [
            msgspec.json.decode(p.read_bytes(), type=_Block)
            for p in sorted(self._folder.glob("*.json"))
        ]
        self._spooler = Spooler()
        self._observing = Observing(detector)
        self._file: BinaryIO | None = None
        self._block_s = self._time_s = 0.0

    @property
    def left_s(self) -> float:
        return self._needed_s - sum(block.seconds for block in self._blocks) - self._block_s

    def push(self, frame: Frame, hour: int | None) -> None:
        self._file = self._file or self._path(len(self._blocks), ".observations").open("wb")
        self._spooler.push(self._file, observed := self._observing.push(frame, frame.time_s, hour))
        self._block_s += frame.time_s - self._time_s if observed and not observed.restarted else 0.0
        self._time_s = frame.time_s
        if self._block_s >= self._setup.stretch_s:
            self.close()

    def close(self) -> None:
        """A block counts once its summary is written."""
        if self._file:
            self._file.close()
            block = _Block(self._block_s, self._spooler.take_views())
            write_atomically(self._path(len(self._blocks), ".json"), msgspec.json.encode(block))
            self._blocks.append(block)
            self._file, self._block_s = None, 0.0

    def finish(self, origin: Origin) -> Model:
        self.close()
        folds = Folds(self._setup, Workers(), ignore_progress)
        for number, block in enumerate(self._blocks):
            spooled = Spool(self._path(number, ".observations"), number)
            folds.add(spooled, fit_folds(self._setup, spooled, block.views))
        return folds.conclude(origin)

    def _path(self, number: int, suffix: str) -> Path:
        return self._folder / f"{number:06}{suffix}"
