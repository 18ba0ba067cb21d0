"""Frames from a folder of numbered pictures."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from oddwatch.arrays import Pixels
from oddwatch.downloads import open_footage
from oddwatch.errors import FootageError
from oddwatch.paths import as_text
from oddwatch.video.frames import MAX_FRAME_PIXELS, Frame, FrameSpec, Sampler, Span
from oddwatch.video.recording import PREVIEW, Recording, check_frame_size
from oddwatch.video.scaling import resize

PICTURE_SUFFIXES = frozenset(
    (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
)
# Pillow goes by content, and some of its formats run other programs.
_FORMATS = ("BMP", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
_UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)
_SAME_KIND = {".jpeg": ".jpg", ".tiff": ".tif"}
_NUMBER = re.compile(r"[0-9]+")
_MAX_MISSING_FRAMES = 100_000
_MIN_RIVAL_FRAMES = 10


def numbered_pictures(folder: Path) -> list[Path]:
    """The folder's largest series of pictures whose names differ only by number, in order."""
    largest, *_ = [*_series(folder), []]
    return sorted(largest, key=lambda path: (_numbers(path), path.name))


def _series(folder: Path) -> list[list[Path]]:
    series: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for path in folder.iterdir():
        suffix = path.suffix.lower()
        if suffix in PICTURE_SUFFIXES and path.name[0] != "." and _NUMBER.search(path.stem):
            kind = _SAME_KIND.get(suffix, suffix)
            series[_NUMBER.sub("#", path.stem.lower()), kind].append(path)
    return sorted((series[key] for key in sorted(series)), key=len, reverse=True)


def survey(folder: Path, fps: float | None) -> Recording:
    if fps is None:
        raise FootageError(
            f"{as_text(folder)} is a folder of frames, which hold no times. "
            "Give their rate with --fps."
        )
    series: list[list[Path]] = [*_series(folder), [], []]
    largest, rival = series[:2]
    if len(rival) >= max(_MIN_RIVAL_FRAMES, len(largest) / 4):
        raise FootageError(
            f"{as_text(folder)} holds two series of frames, like {as_text(largest[0].name)} and "
            f"{as_text(rival[0].name)}. Give each a folder of its own."
        )
    paths = _with_missing(numbered_pictures(folder))
    for path in filter(None, paths):
        try:
            with _open(path) as image:
                check_frame_size(folder, *image.size)
                return Recording(
                    path=folder,
                    is_folder=True,
                    width=image.width,
                    height=image.height,
                    frame_interval_s=1 / fps,
                    frame_count=len(paths),
                    duration_s=len(paths) / fps,
                    checksum=_checksum(paths),
                    preview_bytes=resize(_pixels(image, colour=False), PREVIEW).tobytes(),
                )
        except _UNREADABLE:
            continue
    raise FootageError(f"{as_text(folder)} has no picture that can be read.")


def read(recording: Recording, spec: FrameSpec, spans: Sequence[Span]) -> Iterator[Frame]:
    sampler = Sampler(spec.rate_hz)
    follows_break = True
    for index, time_s, path in timed_pictures(recording):
        if not any(span.start_s <= time_s < span.end_s for span in spans):
            follows_break = True
            continue
        frame = Frame(index, time_s, lost=path is None)
        if path and (sampler.wants(time_s) or follows_break):
            frame.pixels, frame.follows_break = _load(path, spec), follows_break
            frame.lost = frame.pixels is None
        follows_break = frame.lost
        yield frame


def timed_pictures(recording: Recording) -> Iterator[tuple[int, float, Path | None]]:
    for index, path in enumerate(_with_missing(numbered_pictures(recording.path))):
        yield index, round(index * recording.frame_interval_s, 6), path


def _checksum(paths: list[Path | None]) -> int:
    checksum = 0
    for path in filter(None, paths):
        with suppress(OSError):  # reading it will make it a gap
            stat = path.stat()
            checksum = zlib.crc32(repr((path.name, stat.st_size, stat.st_mtime)).encode(), checksum)
    return checksum


def _numbers(path: Path) -> list[int]:
    return [int(number) for number in _NUMBER.findall(path.stem)]


def _with_missing(paths: list[Path]) -> list[Path | None]:
    """The pictures, with None wherever an otherwise regular numbering skips some."""
    steps = [_numbers(b)[-1] - _numbers(a)[-1] for a, b in pairwise(paths)]
    if not steps:
        return list(paths)
    usual, count = Counter(steps).most_common(1)[0]
    is_regular = usual > 0 and count >= 0.75 * len(steps)
    filled: list[Path | None] = [paths[0]]
    for step, path in zip(steps, paths[1:], strict=True):
        # In a name like 095959, the next second is no hole.
        is_clock = _numbers(path)[-1] % 100 == 0 and (_numbers(path)[-1] - step) % 100 == 59
        if (
            is_regular
            and not is_clock
            and step % usual == 0
            and step // usual - 1 <= _MAX_MISSING_FRAMES
        ):
            filled += [None] * (step // usual - 1)
        filled.append(path)
    return filled


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    with open_footage(path) as file, Image.open(file, formats=_FORMATS) as image:
        yield image


def _load(path: Path, spec: FrameSpec) -> Pixels | None:
    try:
        with _open(path) as image:
            if image.width * image.height > MAX_FRAME_PIXELS:
                return None
            image.draft("RGB" if spec.colour else "L", (2 * spec.width, 2 * spec.height))
            return resize(_pixels(image, colour=spec.colour), spec)
    except _UNREADABLE:
        return None


def _pixels(image: Image.Image, *, colour: bool) -> Pixels:
    if image.mode.startswith("I"):  # 16 bits, which Pillow would clip instead of scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGB" if colour else "L"))
