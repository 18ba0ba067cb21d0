"""Samples and paths as they are stored. Samples go a minute to a row."""

import struct
from collections.abc import Sequence
from compression import zstd
from dataclasses import dataclass, field

import numpy as np

from oddwatch.events.samples import REGION, SAMPLE, Block, Condition, Sample
from oddwatch.features.boxes import Point, rounded
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S

CHUNK_S = 60.0
_MAX_BYTES = 64 << 20
_COUNTS = struct.Struct("<II")
POINT = np.dtype([("time_s", "<f8"), ("box", "<u2", (4,))])  # in thousandths of the frame


class DamagedChunkError(Exception):
    """Stored samples are not as they were written."""


@dataclass(frozen=True)
class Chunk:
    """With the totals that overviews need."""

    start_s: float
    end_s: float
    first_frame: int
    peak: float | None  # before any decision; None if nothing in it was analysed
    analysed_s: float
    active_s: float
    trouble_s: float
    has_condition: bool
    packed: bytes = field(repr=False)

    @classmethod
    def of(cls, block: Block, first_frame: int, frame_s: float) -> Chunk:
        samples, is_counted = block.samples, block.is_counted
        times_s = samples["time_s"]
        lengths_s = np.diff(times_s, append=times_s[-1] + frame_s)
        lengths_s[lengths_s > MAX_FRAME_INTERVAL_S] = frame_s
        return cls(
            start_s=float(times_s[0]),
            end_s=float(times_s[-1] + frame_s),
            first_frame=first_frame,
            peak=float(block.scores[is_counted].max()) if is_counted.any() else None,
            analysed_s=float(lengths_s[is_counted].sum()),
            active_s=float(lengths_s[is_counted & samples["is_active"]].sum()),
            trouble_s=float(lengths_s[samples["condition"] >= Condition.COVERED].sum()),
            has_condition=bool(samples["condition"].any()),
            packed=pack(block),
        )


class Chunker:
    """Cuts one recording's samples at each whole minute."""

    def __init__(self, frame_s: float) -> None:
        self._frame_s, self._first_frame = frame_s, 0
        self._samples: list[Sample] = []

    def add(self, sample: Sample, index: int) -> list[Chunk]:
        """The chunk that this sample comes after, if any."""
        full = []
        if not self._samples or self._samples[0].time_s // CHUNK_S != sample.time_s // CHUNK_S:
            full, self._samples, self._first_frame = self.pending(), [], index
        self._samples.append(sample)
        return full

    def pending(self) -> list[Chunk]:
        samples = self._samples
        return [Chunk.of(Block.of(samples), self._first_frame, self._frame_s)] if samples else []


def pack(block: Block) -> bytes:
    """Byte by byte down each column, and regions track by track, which puts like beside like."""
    regions = block.regions[np.lexsort((block.regions["cue"], block.regions["track"]))]
    regions["sample"] = np.diff(regions["sample"], prepend=np.uint32(0))
    tables = (block.samples, regions)
    columns = (np.frombuffer(t.tobytes(), np.uint8).reshape(len(t), t.itemsize).T for t in tables)
    content = _COUNTS.pack(*map(len, tables)) + b"".join(part.tobytes() for part in columns)
    return zstd.compress(content, options={zstd.CompressionParameter.checksum_flag: 1})


def unpack(packed: bytes) -> Block:
    try:
        decompressor = zstd.ZstdDecompressor()
        content = decompressor.decompress(packed, _MAX_BYTES)
        if not decompressor.eof:
            raise DamagedChunkError
        tables, at = [], _COUNTS.size
        for layout, count in zip((SAMPLE, REGION), _COUNTS.unpack_from(content), strict=True):
            columns = np.frombuffer(content, np.uint8, count * layout.itemsize, at)
            tables.append(columns.reshape(layout.itemsize, count).T.copy().view(layout).ravel())
            at += columns.size
    except (zstd.ZstdError, struct.error, ValueError, TypeError) as error:
        raise DamagedChunkError from error
    samples, regions = tables
    regions["sample"] = np.cumsum(regions["sample"], dtype=np.uint32)
    return Block(samples, regions)


def pack_path(path: Sequence[Point]) -> bytes:
    points = [(time_s, [round(1000 * max(side, 0)) for side in box]) for time_s, box in path]
    return np.array(points, POINT).tobytes()


def unpack_path(packed: bytes) -> list[Point]:
    points = np.frombuffer(packed, POINT)
    return list(
        zip(points["time_s"].tolist(), map(rounded, (points["box"] / 1000).tolist()), strict=True)
    )
