"""An event: a stretch of time that someone should know about."""

from dataclasses import dataclass, field
from datetime import datetime

from oddwatch.arrays import Box

UNUSUAL, LIGHTING, SIGNAL_LOST = "unusual", "lighting", "signal_lost"
DISK_FULL = "disk_full"
TROUBLE_KINDS = ("covered", "moved", "out_of_focus", "frozen", SIGNAL_LOST, DISK_FULL)
SILENCED = "excused"  # in the store only: marked normal and no longer raised, kept for its undo
MOMENT = "moment"  # not an event: one of the highest scores that stayed under the alarm level


@dataclass(frozen=True)
class Event:
    kind: str  # unusual, lighting, or one of TROUBLE_KINDS
    start_s: float
    end_s: float  # on the same clock as start_s, even if the event runs on into the next file
    peak_s: float
    peak_score: float
    box: Box  # at the peak
    reason: str
    cues: tuple[str, ...] = ()
    track: tuple[tuple[float, Box], ...] = field(default=(), repr=False)  # the box over time
    brightness: int = 0
    damping: float = 1.0  # how many times higher the peak would be without the model's examples
    is_absorbed: bool = False  # a live model has since come to take it for normal
    is_recurring: bool = False  # its like has come on several days, so it may be routine
    # The rest says where it belongs, and is filled in once that is known.
    id: str = ""
    camera: str = ""
    source: str = ""
    start_time: datetime | None = None
    end_time: datetime | None = None
    clip: str | None = None  # these three are relative to the results folder
    thumbnail: str | None = None
    evidence: tuple[str, ...] = ()

    @property
    def leading_cue(self) -> str:
        return self.cues[0] if self.cues else self.kind

    @property
    def alerts(self) -> bool:
        return self.kind not in (LIGHTING, MOMENT)


def overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    shared = max(width, 0) * max(height, 0)
    areas = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (first, second))
    return shared / (areas - shared or 1)


def describe_place(box: Box) -> str:
    left, top, right, bottom = box
    if right - left > 0.6:
        return "across the picture"
    row = ("top", "", "bottom")[min(int((top + bottom) * 1.5), 2)]
    column = ("left", "", "right")[min(int((left + right) * 1.5), 2)]
    return f"{row} {column}".strip() or "centre"
