"""A recording: one video file, or one folder of numbered frames."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.errors import FootageError
from oddwatch.paths import as_text
from oddwatch.video.frames import MAX_FRAME_PIXELS, FrameSpec

PREVIEW = FrameSpec(96, 64)


@dataclass(frozen=True, slots=True)
class Bookmark:
    """A key frame from which reading can resume with the times and numbers of a full read."""

    time_s: float
    frames_before: int
    byte_position: int
    seek_stamp: int
    checksum: int  # of all the video before it
    ahead_s: float = 0.0  # see Packet


@dataclass(frozen=True)
class Recording:
    path: Path
    is_folder: bool
    width: int  # as shown: after rotation, with square pixels
    height: int
    # Headers lie, so these three are measured.
    frame_interval_s: float
    frame_count: int
    duration_s: float
    checksum: int
    preview_bytes: bytes = field(repr=False)
    bookmarks: tuple[Bookmark, ...] = field(default=(), repr=False)
    created: datetime | None = None  # from the file's metadata; naive if that names no zone
    unread_bytes: int = 0  # that belong to no packet
    track: int = 1  # the largest is the first
    track_count: int = 1
    late_preview_bytes: bytes = field(default=b"", repr=False)
    has_clock_jump: bool = False  # its own time stamps leap, so later clock times are in doubt
    opening_checksums: tuple[int, ...] = field(default=(), repr=False)  # at frames 4, 8, 16 and on

    @property
    def source(self) -> str:
        return track_name(self.path, self.track)

    @property
    def location(self) -> str:
        """The same from any working directory."""
        return track_name(self.path.absolute(), self.track)

    @property
    def content_id(self) -> str:
        """The same wherever it lies, and however much is appended to it."""
        return content_id(self.preview_bytes, self.track)

    @property
    def aspect(self) -> float:
        return self.width / self.height

    @property
    def preview(self) -> Pixels:
        """The first picture, tiny."""
        return np.frombuffer(self.preview_bytes, np.uint8).reshape(PREVIEW.height, PREVIEW.width)

    @property
    def previews(self) -> list[Pixels]:
        """That, and the last key frame if there is another: a lorry may fill either."""
        late = np.frombuffer(self.late_preview_bytes, np.uint8)
        return [self.preview, *late.reshape(-1, PREVIEW.height, PREVIEW.width)]

    def agrees_with(self, other: Recording) -> bool:
        """Whether they are the same footage, as far as both go."""
        pairs = zip(self.opening_checksums, other.opening_checksums, strict=False)
        return self.content_id == other.content_id and all(one == two for one, two in pairs)

    def checksum_until(self, time_s: float) -> int:
        """Stays the same when a recorder appends video after `time_s`."""
        later = (mark.checksum for mark in self.bookmarks if mark.time_s > time_s + 1)
        return next(later, self.checksum)


def content_id(preview_bytes: bytes, track: int) -> str:
    return hashlib.sha256(preview_bytes + bytes([track])).hexdigest()[:16]


def track_name(path: Path, track: int) -> str:
    return as_text(path) + (f"#{track}" if track > 1 else "")


def check_frame_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_FRAME_PIXELS:
        raise FootageError(
            f"{as_text(path)} has {width}x{height} frames; the limit is "
            f"{MAX_FRAME_PIXELS // 10**6} million pixels, which holds 8K. Scale it down first."
        )
