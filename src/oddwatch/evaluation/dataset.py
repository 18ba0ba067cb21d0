"""A labelled data set, whatever layout it came in."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from oddwatch.arrays import Array
from oddwatch.errors import OddwatchError
from oddwatch.video.recording import Recording


class DataSetError(OddwatchError):
    """A data set's layout or labels cannot be used."""


@dataclass(frozen=True)
class Label:
    """An anomalous stretch; both ends belong to it."""

    first: float
    last: float
    origin: str  # where it is written, for errors
    in_seconds: bool = False  # otherwise in frames, from 0


@dataclass(frozen=True)
class TestClip:
    name: str
    path: Path
    labels: tuple[Label, ...]
    load_masks: Callable[[], Sequence[Array]] | None = None  # one for each frame

    def check(self, clip: Recording) -> None:
        for label in self.labels:
            steps = np.array((label.first - 1e-3, label.last + 1e-3)) / clip.frame_interval_s
            if label.in_seconds and np.ceil(steps[0]) > steps[1]:
                raise DataSetError(f"{label.origin}: the label falls between two frames. Widen it.")
            # People round the end of a clip up to a whole second.
            limit = np.ceil(clip.duration_s) if label.in_seconds else clip.frame_count - 1
            if label.last > limit or (label.in_seconds and label.first >= clip.duration_s):
                end = f"{clip.duration_s:.2f} s" if label.in_seconds else f"frame {limit}"
                raise DataSetError(
                    f"{label.origin}: the label runs to {label.last:g}, past the end of "
                    f"{self.name} at {end}."
                )

    def depth(self, index: int, time_s: float) -> float | None:
        """How far through a label the frame lies, from 0 to 1; None if it is normal."""
        for label in self.labels:
            place = time_s if label.in_seconds else index
            if label.first - 1e-3 <= place <= label.last + 1e-3:
                return (place - label.first) / (label.last - label.first or 1)
        return None

    def truth(self, times_s: Array) -> Array:
        return np.array([self.depth(*frame) is not None for frame in enumerate(times_s.tolist())])


@dataclass(frozen=True)
class Scene:
    """What one model learns from and is tested on."""

    train: tuple[Path, ...]
    test: tuple[TestClip, ...]


@dataclass(frozen=True)
class DataSet:
    name: str
    scenes: tuple[Scene, ...]
    fps: float | None = None  # of its folders of frames
    notes: list[str] = field(default_factory=list)
    is_complete: bool = True

    @property
    def test(self) -> list[TestClip]:
        return [clip for scene in self.scenes for clip in scene.test]


class ClipNames:
    """Finds the clip that a table means, though a spreadsheet changed its case or its zeros."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._spellings: list[dict[str, list[int]]] = [{}, {}]
        for number, path in enumerate(paths):
            for name in {
                path.name,
                path.stem,
                f"{path.parent.name}/{path.stem}",
                f"{path.parent.name}/{path.name}",
            }:
                for spelling, known in zip((name, _loose(name)), self._spellings, strict=True):
                    if number not in known.setdefault(spelling, []):
                        known[spelling].append(number)

    def find(self, name: str) -> list[int]:
        exact, loose = self._spellings
        return exact.get(name) or loose.get(_loose(name), [])


def runs_of(flags: Array) -> list[tuple[int, int]]:
    """The first and last index of each run of true values."""
    edges = np.flatnonzero(np.diff(np.r_[0, flags.astype(np.int8), 0])).reshape(-1, 2)
    return [(first, after - 1) for first, after in edges.tolist()]


def _loose(name: str) -> str:
    name = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    return name.lstrip("0") if name.isdigit() else name
