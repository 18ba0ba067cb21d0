"""A unit as it is observed. A scan that learns from its own footage replays it, to read it once."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import lz4.block
import msgspec
import numpy as np

from oddwatch.analysis.observing import TRACKING_HISTORY_S, Observed, Observing
from oddwatch.arrays import Array, Pixels
from oddwatch.detectors.contract import Detector
from oddwatch.footage.camera import Camera
from oddwatch.footage.reading import Item, read_unit
from oddwatch.footage.units import Unit, plan, unit_length_s
from oddwatch.footage.wallclock import Clock
from oddwatch.video.frames import Frame, FrameSpec, Gap

_LOOK_EVERY_S = 5.0
_MAX_KEPT_S, _MAX_UNIT_BYTES = 3600.0, 300 << 20
_SIZE = struct.Struct("<I")


class Step(NamedTuple):
    item: Item
    observed: Observed | None
    look: Pixels | None  # of the picture, now and then


def scan_units(camera: Camera, detector: Detector) -> list[Unit]:
    """As both scan and evaluate cut them."""
    history_s = max(detector.history_s, TRACKING_HISTORY_S)
    return plan(camera, length_s=unit_length_s(history_s), history_s=history_s)


def steps_of(unit: Unit, observing: Observing, spec: FrameSpec, clock: Clock) -> Iterator[Step]:
    slot = None
    for item in read_unit(unit, spec, clock):
        observed = look = None
        if isinstance(frame := item.content, Frame):
            observed = observing.push(frame, item.run_s, item.hour, item.origin)
            frame.pixels = None  # of no more use
            is_new = observed and not observed.repeated
            if is_new and slot != (slot := (item.segment, frame.time_s // _LOOK_EVERY_S)):
                look = observing.look
        yield Step(item, observed, look)


class Replays:
    """The files in which one scan keeps its units' steps."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._kept_s = folder, 0.0

    def reserve(self, unit: Unit) -> Path | None:
        self._kept_s += unit.seconds
        return self._path(unit) if self._kept_s <= _MAX_KEPT_S else None

    def find(self, unit: Unit) -> Path | None:
        return path if (path := self._path(unit)).exists() else None

    def _path(self, unit: Unit) -> Path:
        parts = [
            [(s.key(), s.link, s.recording.location, s.recording.origin) for s in segments]
            for segments in (unit.lead_in, unit.segments)
        ]
        name = hashlib.sha256(repr((unit.camera, parts)).encode()).hexdigest()
        return self._folder / f"{name}.observations"


class _Record(msgspec.Struct, array_like=True):
    """A Step, with the item's content apart, since msgspec cannot tell a frame from a gap."""

    frame: Frame | None
    gap: Gap | None
    segment: int | None
    rest: tuple[float, int | None, bool, str]
    observed: Observed | None
    look: Pixels | None


def recorded(steps: Iterable[Step], path: Path) -> Iterator[Step]:
    """The same steps. The file appears once they have all passed, unless there is no room."""
    encoder, draft = msgspec.msgpack.Encoder(enc_hook=_packed), path.with_stem(f"{path.stem}-draft")
    steps, is_whole = iter(steps), True
    with draft.open("wb", buffering=0) as file:
        for step in steps:
            item, content = step.item, step.item.content
            frame, gap = (content, None) if isinstance(content, Frame) else (None, content)
            record = encoder.encode(_Record(frame, gap, item.segment, item[2:], *step[1:]))
            is_whole = _has_written(file, _SIZE.pack(len(record)) + record)
            yield step
            if not is_whole:
                break
    if is_whole:
        draft.replace(path)
    else:
        draft.unlink()
        yield from steps


def _has_written(file: BinaryIO, content: bytes) -> bool:
    with suppress(OSError):
        return file.tell() < _MAX_UNIT_BYTES and file.write(content) == len(content)
    return False


def replayed(path: Path) -> Iterator[Step]:
    decoder = msgspec.msgpack.Decoder(_Record, dec_hook=_unpacked)
    with path.open("rb") as file:
        while size := file.read(_SIZE.size):
            record = decoder.decode(file.read(*_SIZE.unpack(size)))
            content = record.frame or record.gap
            assert content is not None
            yield Step(Item(record.segment, content, *record.rest), record.observed, record.look)


def _packed(array: Array) -> object:
    if isinstance(array, np.generic):
        return array.item()
    return array.dtype.str, array.shape, lz4.block.compress(np.ascontiguousarray(array))


def _unpacked(_: type, packed: Any) -> Array:
    kind, shape, content = packed
    return np.frombuffer(lz4.block.decompress(content, return_bytearray=True), kind).reshape(shape)
