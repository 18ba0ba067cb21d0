"""A camera, and its recordings with their clocks and the parts of them that are wanted."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

from oddwatch.footage.names import NamedTime
from oddwatch.paths import natural_order
from oddwatch.video.frames import Span
from oddwatch.video.recording import Recording

# Names give whole seconds, and recorders lose a few frames between files.
JOIN_WITHIN_S = 2.0


class Link(Enum):
    NONE = auto()
    IF_PICTURES_MATCH = auto()  # the names count up
    BY_CLOCK = auto()  # which is too coarse to show that no frame is missing
    SAME_FILE = auto()


@dataclass(frozen=True)
class DatedRecording(Recording):
    clock_s: float | None = None  # when it starts, in seconds since 1970
    spans: tuple[Span, ...] = (Span(),)
    named: NamedTime | None = None  # the time in its path
    clock_source: str = ""
    doubt: str = ""  # about its clock
    copy: int = 0  # tells it from others in a store that begin with the same picture

    @classmethod
    def of(cls, recording: Recording, clock_s: float | None, **more: Any) -> DatedRecording:
        return cls(**vars(recording), clock_s=clock_s, **more)

    @cached_property
    def origin(self) -> str:
        return f"{self.content_id}-{self.copy}"

    def seconds_in(self, span: Span) -> float:
        return max(min(span.end_s, self.duration_s) - span.start_s, 0.0)

    def link_from(self, earlier: DatedRecording) -> Link:
        """Whether this one carries on where `earlier` stops."""
        if self.clock_s is not None and earlier.clock_s is not None:
            pause_s = self.clock_s - earlier.clock_s - earlier.duration_s
            if abs(pause_s) <= JOIN_WITHIN_S and self.clock_s > earlier.clock_s:
                return Link.BY_CLOCK
            if self.clock_s != earlier.clock_s:  # splitting a file copies its time to each part
                return Link.NONE
        before, after = (re.fullmatch(r"(.*?)([0-9]+)\D*", r.path.stem) for r in (earlier, self))
        if before and after and before[1] == after[1] and int(after[2]) == int(before[2]) + 1:
            return Link.IF_PICTURES_MATCH
        return Link.NONE


@dataclass(frozen=True)
class Camera:
    name: str
    recordings: tuple[DatedRecording, ...]  # in order of time

    @classmethod
    def in_order(cls, name: str, recordings: Iterable[DatedRecording]) -> Camera:
        ordered = sorted(recordings, key=lambda r: (r.clock_s or 0.0, natural_order(r.location)))
        return cls(name, tuple(ordered))

    @property
    def wanted_s(self) -> float:
        return sum(r.seconds_in(span) for r in self.recordings for span in r.spans)
