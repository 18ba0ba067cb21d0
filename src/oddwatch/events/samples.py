"""A sample is what one frame came to. A block holds many as NumPy record arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from oddwatch.arrays import Array, Box, Grid
from oddwatch.features.alterations import Alteration
from oddwatch.features.tracker import Position

ALARM_LEVEL = 1.0
RELEASE_LEVEL = 0.7
LEAST_SCORE = 0.005  # any less shows as 0.00, and has no reason
KEPT_LEVEL = 0.15  # regions are kept down to this, so that more sensitivity has something to show
CONFIRM_S = 3.0  # camera trouble counts after this, since a lorry may fill the view for less
NO_BOX: Box = (0.0, 0.0, 1.0, 1.0)


class Status(IntEnum):
    ANALYSED = 0
    REPEATED = 1  # skipped for speed; it repeats the sample before
    WARMING_UP = 2  # the first frames after a break, which have no past to be compared with
    LOST = 3


class Condition(IntEnum):
    """The state of the picture as a whole. From COVERED on, the camera is in trouble."""

    FINE = 0
    LIGHTING = 1
    COVERED = 2
    MOVED = 3
    OUT_OF_FOCUS = 4
    FROZEN = 5


class Scored(NamedTuple):
    """A region of one frame."""

    track: int
    cue: int  # an index into the detector's cues
    score: float  # at sensitivity 1, where 1.0 is the alarm level
    box: Box


@dataclass(slots=True)
class Sample:
    time_s: float
    status: Status
    regions: Sequence[Scored] = ()
    condition: Condition = Condition.FINE
    brightness: int = 0
    is_active: bool = False  # whether anything in the picture moves
    hour: int = -1  # on the camera's clock, if that is known
    # The rest is not stored with it.
    positions: Sequence[Position] = ()
    heat: Grid | None = field(default=None, repr=False)  # where, in scores
    raw: list[float] | None = field(default=None, repr=False)  # for calibrating live
    alterations: Sequence[Alteration] = ()

    def repeated(self, time_s: float, status: Status) -> Sample:
        """Spelled out, because copy() and replace() are slow enough to show in a profile."""
        return Sample(
            time_s, status, self.regions, self.condition, self.brightness,
            self.is_active, self.hour, (), self.heat,
        )  # fmt: skip


# These layouts are stored in results, so changing them needs a migration.
SAMPLE = np.dtype(
    [
        ("time_s", "<f8"),
        ("status", "u1"),
        ("condition", "u1"),
        ("brightness", "u1"),
        ("is_active", "?"),
        ("hour", "i1"),
    ]
)
REGION = np.dtype(
    [
        ("sample", "<u4"),
        ("track", "<i8"),
        ("cue", "u1"),
        ("score", "<f4"),
        ("box", "<f2", (4,)),
        ("damping", "<f4"),  # how many times higher the score would be without examples
    ]
)
_FIELDS = attrgetter(*SAMPLE.names or ())


@dataclass(frozen=True)
class Block:
    """Consecutive samples and their regions, as record arrays."""

    samples: Array
    regions: Array

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> Block:
        regions = [
            (number, *region, 1.0)
            for number, sample in enumerate(samples)
            if sample.status != Status.REPEATED or not number
            for region in sample.regions
        ]
        return cls(np.array(list(map(_FIELDS, samples)), SAMPLE), np.array(regions, REGION))

    @property
    def scores(self) -> Array:
        """For each sample, that of its highest region; NaN if it was lost."""
        status, scores = self.samples["status"], np.zeros(len(self.samples), np.float32)
        np.maximum.at(scores, self.regions["sample"], self.regions["score"])
        scores[status == Status.LOST] = np.nan
        latest = np.arange(len(status)) * (status != Status.REPEATED)
        return np.asarray(scores.take(np.maximum.accumulate(latest)))

    @property
    def is_counted(self) -> Array:
        """For each sample, whether it was scored while the camera was sound."""
        is_sound = self.samples["condition"] < Condition.COVERED
        return np.asarray(is_sound & (self.samples["status"] <= Status.REPEATED))
