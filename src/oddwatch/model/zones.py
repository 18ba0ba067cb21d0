"""Parts of the picture to ignore, or to watch alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from oddwatch.arrays import Array, Grid, Pixels
from oddwatch.errors import UsageError
from oddwatch.paths import StrPath

type Polygon = tuple[tuple[float, float], ...]  # corners, as fractions of the frame

MAX_POLYGONS = MAX_CORNERS = 200
_SIDE = 256
# A box counts if this share of it is watched. Feet alone may stand in a zone to watch.
_WATCHED_SHARE, _ONLY_SHARE = 0.25, 0.1


@dataclass(frozen=True)
class Zones:
    ignore: tuple[Polygon, ...] = ()
    watch: tuple[Polygon, ...] = ()  # if there are any, everything else is ignored
    mask: bytes | None = field(default=None, repr=False)  # 256 x 256 bits, set where watched

    def __post_init__(self) -> None:
        for name in ("ignore", "watch"):  # a caller's lists could not be hashed
            object.__setattr__(self, name, tuple(map(parse_corners, getattr(self, name))))
        polygons = (*self.ignore, *self.watch)
        if len(polygons) > MAX_POLYGONS or any(len(p) > MAX_CORNERS for p in polygons):
            raise UsageError(f"The limit is {MAX_POLYGONS} zones of {MAX_CORNERS} corners each.")
        for polygon in polygons:
            if len(polygon) < 3 or not all(0 <= part <= 1 for corner in polygon for part in corner):
                raise UsageError(
                    f"A zone needs three or more corners, each between 0 and 1; got {polygon}."
                )
        if self and not self._raster().any():
            raise UsageError("These zones leave nothing of the picture to watch.")

    def __bool__(self) -> bool:
        return bool(self.ignore or self.watch or self.mask)

    def watched(self, rows: int, columns: int) -> Grid:
        """1 in the cells that count, 0 elsewhere."""
        share = cv2.resize(self._raster() * 255, (columns, rows), interpolation=cv2.INTER_AREA)
        return (share >= min(128, share.max())).astype(np.float32)

    def holds(self, boxes: Array) -> Array:
        """For each box, whether enough of it is watched."""
        sums = _watched_sums(self)
        left, top, right, bottom = (
            (boxes.astype(float) * _SIDE).round().clip(0, _SIDE).astype(int).T
        )
        watched = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        most = np.minimum((right - left) * (bottom - top), sums[-1, -1]).clip(min=1)
        return np.asarray(watched >= (_ONLY_SHARE if self.watch else _WATCHED_SHARE) * most)

    def _raster(self) -> Pixels:
        raster = np.full((_SIDE, _SIDE), not self.watch, np.uint8)
        for polygons, value in ((self.watch, 1), (self.ignore, 0)):
            for polygon in polygons:
                cv2.fillPoly(raster, [(np.array(polygon) * _SIDE).astype(np.int32)], (value,))
        if self.mask:
            raster &= np.unpackbits(np.frombuffer(self.mask, np.uint8)).reshape(_SIDE, _SIDE)
        return raster


@lru_cache(maxsize=8)
def _watched_sums(zones: Zones) -> Array:
    return cv2.integral(zones.watched(_SIDE, _SIDE))


def read_zones(
    ignore: Iterable[str | Polygon], only: Iterable[str | Polygon], mask: StrPath | None
) -> Zones | None:
    """From options or a configuration. None if they set no zone."""
    ignored, watched = (tuple(parse_polygon(zone) for zone in zones) for zones in (ignore, only))
    return Zones(ignored, watched, _read_mask(Path(mask)) if mask else None) or None


def parse_corners(given: str | Iterable[Sequence[float]]) -> Polygon:
    """From `x,y x,y x,y ...`, or from pairs."""
    try:
        if isinstance(given, str):
            numbers = given.replace(",", " ").replace(";", " ").split()
            return tuple(zip(map(float, numbers[::2]), map(float, numbers[1::2]), strict=True))
        return tuple((x, y) for x, y in given)
    except ValueError, TypeError:
        raise UsageError(
            f"{given!r} is not a zone or a line. "
            "Give corners as fractions of the frame: 0,0 0.5,0 0.5,0.3"
        ) from None


def parse_polygon(given: str | Iterable[Sequence[float]]) -> Polygon:
    """Two corners make a rectangle."""
    corners = parse_corners(given)
    if len(corners) == 2:
        (left, top), (right, bottom) = corners
        return (left, top), (right, top), (right, bottom), (left, bottom)
    return corners


def _read_mask(path: Path) -> bytes:
    """White is watched and black is ignored."""
    try:
        with Image.open(path, formats=("PNG", "JPEG", "BMP", "TIFF", "WEBP")) as image:
            grey = np.asarray(image.convert("L").resize((_SIDE, _SIDE)))
    except (OSError, Image.DecompressionBombError) as error:
        raise UsageError(f"The mask {path} cannot be read as a picture.") from error
    return np.packbits(grey > grey.max() // 2).tobytes()
