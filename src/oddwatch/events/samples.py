"""A sample is what one frame came to. Runs of them are NumPy record arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from operator import attrgetter

import lz4.block
import numpy as np

from oddwatch.arrays import Array, Box, Grid
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S

ALARM_LEVEL = 1.0
RELEASE_LEVEL = 0.7
CHUNK_S = 60.0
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


@dataclass(slots=True)
class Sample:
    time_s: float
    score: float  # 1.0 is the alarm level; NaN if the frame was lost
    status: Status
    cue: int = 0  # the leading one, as an index into the detector's cues
    raised_cues: int = 0  # a bit for each cue that is near or over the alarm level
    box: Box = NO_BOX
    condition: Condition = Condition.FINE
    brightness: int = 0
    is_active: bool = False  # whether anything in the picture moves
    damping: float = 1.0  # how many times higher the score would be without examples
    heat: Grid | None = field(default=None, repr=False)  # where, in scores
    raw: list[float] | None = field(default=None, repr=False)  # for calibrating live

    def repeated(self, time_s: float, status: Status) -> Sample:
        """Spelled out, because copy() and replace() are slow enough to show in a profile."""
        return Sample(
            time_s, self.score, status, self.cue, self.raised_cues, self.box,
            self.condition, self.brightness, self.is_active, self.damping, self.heat,
        )  # fmt: skip


# This layout is stored in results, so changing it needs a migration.
RECORD = np.dtype(
    [
        ("time_s", "<f8"),
        ("score", "<f4"),
        ("status", "u1"),
        ("cue", "u1"),
        ("raised_cues", "<u2"),
        ("box", "<f2", (4,)),
        ("condition", "u1"),
        ("brightness", "u1"),
        ("is_active", "?"),
        ("damping", "<f2"),
    ]
)


def to_records(samples: Iterable[Sample]) -> Array:
    return np.fromiter(map(attrgetter(*RECORD.names or ()), samples), RECORD)


@dataclass(frozen=True)
class Chunk:
    """Up to a minute of consecutive samples, packed, with the totals that overviews need."""

    start_s: float
    end_s: float
    first_frame: int
    peak: float | None  # None if nothing in it was analysed
    analysed_s: float
    active_s: float
    trouble_s: float
    has_condition: bool
    packed: bytes = field(repr=False)

    @classmethod
    def of(cls, samples: Sequence[Sample], first_frame: int, frame_s: float) -> Chunk:
        records = to_records(samples)
        times_s = records["time_s"]
        lengths_s = np.diff(times_s, append=times_s[-1] + frame_s)
        lengths_s[lengths_s > MAX_FRAME_INTERVAL_S] = frame_s
        is_scored = records["status"] <= Status.REPEATED
        in_trouble = records["condition"] >= Condition.COVERED
        is_counted = is_scored & ~in_trouble
        return cls(
            start_s=float(times_s[0]),
            end_s=float(times_s[-1] + frame_s),
            first_frame=first_frame,
            peak=float(records["score"][is_counted].max()) if is_counted.any() else None,
            analysed_s=float(lengths_s[is_counted].sum()),
            active_s=float(lengths_s[is_counted & records["is_active"]].sum()),
            trouble_s=float(lengths_s[in_trouble].sum()),
            has_condition=bool(records["condition"].any()),
            packed=lz4.block.compress(records.tobytes()),
        )

    @staticmethod
    def is_full(samples: Sequence[Sample], following: Sample) -> bool:
        return bool(samples) and samples[0].time_s // CHUNK_S != following.time_s // CHUNK_S


class DamagedChunkError(Exception):
    """Stored samples are not as they were written."""


def unpack(packed: bytes, cue_count: int) -> Array:
    try:
        # LZ4 trusts the stated size, and cannot really shrink anything more than 255 times.
        if int.from_bytes(packed[:4], "little") > 255 * len(packed):
            raise DamagedChunkError
        records = np.frombuffer(lz4.block.decompress(packed), RECORD)
    except (lz4.block.LZ4BlockError, ValueError, TypeError) as error:
        raise DamagedChunkError from error
    times_s = records["time_s"]
    if not (
        len(records)
        and np.isfinite(times_s).all()
        and times_s.max() - times_s.min() <= CHUNK_S
        and records["status"].max() <= max(Status)
        and records["condition"].max() <= max(Condition)
        and records["cue"].max() < cue_count
    ):
        raise DamagedChunkError
    return records


def box_of(record: np.void) -> Box:
    left, top, right, bottom = (round(part, 3) for part in record["box"].tolist())
    return left, top, right, bottom
