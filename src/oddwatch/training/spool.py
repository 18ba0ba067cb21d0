"""Observations kept on disk, so that learning decodes footage once and holds none of it."""

import struct
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, overload

import lz4.block
import numpy as np

from oddwatch.detectors.contract import Observation

# Time, hour, whether a new run starts, dtype, shape, and the size of what follows.
_HEADER = struct.Struct("<db?4s4iI")


def write(file: BinaryIO, observation: Observation, *, starts_run: bool) -> None:
    planes = observation.planes
    packed = lz4.block.compress(planes.tobytes())
    shape = (*planes.shape, *[0] * (4 - planes.ndim))
    hour = -1 if observation.hour is None else observation.hour
    kind = planes.dtype.str.encode()
    file.write(
        _HEADER.pack(observation.time_s, hour, starts_run, kind, *shape, len(packed)) + packed
    )


@dataclass(frozen=True)
class SpooledStretch(Sequence[Observation]):
    path: Path
    offsets: array[int]
    times_s: array[float]
    run: int  # tells the runs of one file apart
    first: int = 0  # its place in the run

    def __len__(self) -> int:
        return len(self.offsets)

    @overload
    def __getitem__(self, at: int) -> Observation: ...
    @overload
    def __getitem__(self, at: slice) -> SpooledStretch: ...
    def __getitem__(self, at: int | slice) -> Observation | SpooledStretch:
        if isinstance(at, slice):
            first = self.first + at.indices(len(self))[0]
            return SpooledStretch(self.path, self.offsets[at], self.times_s[at], self.run, first)
        return next(self._read([self.offsets[at]]))

    def __iter__(self) -> Iterator[Observation]:
        return self._read(self.offsets)

    def _read(self, offsets: Sequence[int]) -> Iterator[Observation]:
        with self.path.open("rb") as file:
            for offset in offsets:
                file.seek(offset)
                time_s, hour, _, kind, *shape, size = _HEADER.unpack(file.read(_HEADER.size))
                content = lz4.block.decompress(file.read(size), return_bytearray=True)
                flat = np.frombuffer(content, kind.rstrip(b"\0"))
                planes = flat.reshape([length for length in shape if length])
                yield Observation(time_s, planes, None if hour < 0 else hour)


def runs(path: Path) -> Iterator[SpooledStretch]:
    """Each unbroken run in the file."""
    offsets, times_s = array("q"), array("d")
    with path.open("rb", buffering=0) as file:
        while header := file.read(_HEADER.size):
            time_s, _, starts_run, *_, size = _HEADER.unpack(header)
            if starts_run and offsets:
                yield SpooledStretch(path, offsets, times_s, offsets[0])
                offsets, times_s = array("q"), array("d")
            offsets.append(file.tell() - _HEADER.size)
            times_s.append(time_s)
            file.seek(size, 1)
    if offsets:
        yield SpooledStretch(path, offsets, times_s, offsets[0])


def rejoin(earlier: SpooledStretch, later: SpooledStretch) -> list[SpooledStretch]:
    """One stretch if the two were cut from each other, otherwise both."""
    if (earlier.path, earlier.run, earlier.first + len(earlier)) != (
        later.path,
        later.run,
        later.first,
    ):
        return [earlier, later]
    offsets, times_s = earlier.offsets + later.offsets, earlier.times_s + later.times_s
    return [SpooledStretch(earlier.path, offsets, times_s, earlier.run, earlier.first)]
