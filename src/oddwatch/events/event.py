"""An event: a stretch of time that someone should know about."""

import hashlib
import math
import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from oddwatch.arrays import Box
from oddwatch.features.boxes import Point, shifted
from oddwatch.wording import format_position

UNUSUAL, LIGHTING, SIGNAL_LOST = "unusual", "lighting", "signal_lost"
DISK_FULL = "disk_full"
TROUBLE_KINDS = ("covered", "moved", "out_of_focus", "frozen", SIGNAL_LOST, DISK_FULL)
MOMENT = "moment"  # not an event: one of the highest scores that stayed under the alarm level
_VAGUE_SUBJECT = re.compile("Someone or something|Something")
_TIMES = ("start_s", "end_s", "peak_s", "began_s", "clearest_s", "raised_until_s")


@dataclass(frozen=True)
class Event:
    kind: str  # unusual, lighting, or one of TROUBLE_KINDS
    start_s: float  # the moment of alarm
    end_s: float  # on the same clock as start_s, even if the event runs on into the next file
    peak_s: float
    peak_score: float
    box: Box  # at the peak
    reason: str
    cues: tuple[str, ...] = ()
    track: tuple[Point, ...] = field(default=(), repr=False)  # the box over time
    track_id: str | None = None
    began_s: float = math.nan  # where its story starts, such as the fall before a stay
    clearest_s: float = math.nan  # when its thing shows best
    raised_until_s: float = math.nan  # from then on its thing is merely there
    brightness: int = 0
    damping: float = 1.0  # how many times higher the peak would be without the model's examples
    is_change: bool = False  # its picture shows the place before and after
    is_absorbed: bool = False  # a live model has since come to take it for normal
    is_recurring: bool = False  # its like has come on several days, so it may be normal
    label: str | None = None  # what its thing is, if it was named
    verdict: str | None = None  # normal or real, if a person has said
    # The rest says where it belongs, and is filled in once that is known.
    id: str = ""
    camera: str = ""
    source: str = ""
    start_time: datetime | None = None
    end_time: datetime | None = None
    clip: str | None = None  # these three are relative to the results folder
    thumbnail: str | None = None
    evidence: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        defaults = {
            "began_s": self.start_s,
            "clearest_s": self.peak_s,
            "raised_until_s": self.end_s,
        }
        for name, default in defaults.items():
            if math.isnan(getattr(self, name)):
                object.__setattr__(self, name, default)

    def shifted(self, by_s: float) -> Event:
        times: dict[str, Any] = {name: round(getattr(self, name) + by_s, 6) for name in _TIMES}
        return replace(self, **times, track=shifted(self.track, by_s))

    def named(self, label: str | None) -> Event:
        """`A bicycle, moving much faster...`. A name is given once."""
        if self.label or not label:
            return self
        thing, reason = f"{'An' if label[0] in 'aeiou' else 'A'} {label}", self.reason
        if vague := _VAGUE_SUBJECT.match(reason):
            reason = thing + reason[vague.end() :]
        elif reason.partition(" ")[0].endswith("ing"):
            reason = f"{thing}, {reason[0].lower()}{reason[1:]}"
        elif label != "person" or "person" not in reason:
            reason = f"{thing}: {reason[0].lower()}{reason[1:]}"
        return replace(self, label=label, reason=reason)

    @property
    def leading_cue(self) -> str:
        return self.cues[0] if self.cues else self.kind

    @property
    def unusual_path(self) -> list[Point]:
        """In a crowd its track may be a group, and these boxes still show the thing itself."""
        raised = [point for point in self.track if self.start_s <= point[0] <= self.raised_until_s]
        return raised or [(self.peak_s, self.box)]

    @property
    def when(self) -> str:
        clock = self.start_time
        return clock.isoformat(" ", "seconds") if clock else format_position(self.start_s)

    @property
    def alerts(self) -> bool:
        return self.kind not in (LIGHTING, MOMENT)


def describe_place(box: Box) -> str:
    left, top, right, bottom = box
    if right - left > 0.6:
        return "across the picture"
    row = ("top", "", "bottom")[min(int((top + bottom) * 1.5), 2)]
    column = ("left", "", "right")[min(int((left + right) * 1.5), 2)]
    return f"{row} {column}".strip() or "centre"


def event_id(*identity: object) -> str:
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
