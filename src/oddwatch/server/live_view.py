"""What the server needs from a live camera."""

from dataclasses import dataclass
from typing import Protocol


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


class LiveView(Protocol):
    def status(self) -> CameraStatus: ...
    def picture(self, *, heat: bool) -> bytes | None: ...
