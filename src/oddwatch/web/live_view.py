"""What the server needs from a live camera."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

DISK = "disk"


@dataclass(frozen=True)
class CameraStatus:
    name: str
    state: str  # connecting, learning, watching, trouble, signal_lost or ended
    detail: str
    is_alarmed: bool
    score: float | None
    has_picture: bool
    frames_received: int
    frames_analysed: int
    frames_dropped: int
    reconnects: int
    pid: int | None = None  # of its process
    picture_s: float | None = None  # when its latest picture came, in seconds since 1970


class LiveView(Protocol):
    def status(self) -> CameraStatus: ...
    def picture(self, *, heat: bool) -> bytes | None: ...


@dataclass(frozen=True)
class Live:
    cameras: Mapping[str, LiveView] = field(default_factory=dict)
    problems: Callable[[], dict[str, str]] = dict  # in words, under DISK or a channel's name
