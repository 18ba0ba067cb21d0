"""What every reader yields, and which frames are worth analysing."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from oddwatch.arrays import Pixels
from oddwatch.wording import format_position

# Frames further apart than this show no usable motion. One frame a second is the slowest rate.
MAX_FRAME_INTERVAL_S = 2.5
# 8K DCI is 35 million pixels.
MAX_FRAME_PIXELS = 40_000_000
# Encoders round sizes (1920x1088, 640x352); 16:9 and 3:2 are 18% apart.
_ASPECT_TOLERANCE = 0.06


@dataclass(frozen=True, slots=True)
class FrameSpec:
    """The pictures that a consumer wants: upright, at this size and about this rate."""

    width: int
    height: int
    rate_hz: float | None = None  # None asks for every frame
    colour: bool = False


@dataclass(slots=True)
class Frame:
    index: int
    time_s: float  # from the recording's first frame
    pixels: Pixels | None = None  # None if it was skipped for speed, or lost
    lost: bool = False
    follows_break: bool = False  # motion since the last picture would be meaningless


class GapKind(StrEnum):
    DAMAGED = "damaged"
    CUT_OFF = "cut_off"
    UNREADABLE = "unreadable"
    NOT_RECORDED = "not_recorded"
    SKIPPED = "skipped"

    @property
    def is_loss(self) -> bool:
        """Whether footage that exists, and was asked for, could not be analysed."""
        return self not in (GapKind.NOT_RECORDED, GapKind.SKIPPED)


@dataclass(frozen=True, slots=True)
class Gap:
    kind: GapKind
    start_s: float
    end_s: float

    def __str__(self) -> str:
        start, end = format_position(self.start_s), format_position(self.end_s)
        if self.kind is GapKind.CUT_OFF:
            return f"cut off at {start}" + (f", of {end}" if end != start else "")
        return f"{self.kind.replace('_', ' ')} from {start} to {end}"


@dataclass(frozen=True, slots=True)
class Span:
    start_s: float = 0.0
    end_s: float = math.inf


def merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start_s):
        if result and span.start_s <= result[-1].end_s:
            span = Span(result[-1].start_s, max(result.pop().end_s, span.end_s))
        result.append(span)
    return tuple(result)


def hull(spans: Sequence[Span]) -> Span:
    return Span(min(span.start_s for span in spans), max(span.end_s for span in spans))


def without(spans: Iterable[Span], others: Iterable[Span]) -> tuple[Span, ...]:
    left = list(spans)
    for other in others:
        before = (Span(span.start_s, min(span.end_s, other.start_s)) for span in left)
        after = (Span(max(span.start_s, other.end_s), span.end_s) for span in left)
        left = [span for span in (*before, *after) if span.start_s < span.end_s]
    return merged(left)


def uncovered(whole: Span, parts: Iterable[tuple[float, float]]) -> Iterator[Span]:
    """As `without`, for many parts that come in order of their starts."""
    at_s = whole.start_s
    for start_s, end_s in (*parts, (whole.end_s, whole.end_s)):
        if at_s < (until_s := min(start_s, whole.end_s)):
            yield Span(at_s, until_s)
        at_s = max(at_s, end_s)


class Sampler:
    """Picks the first frame of each time slot, so the choice never depends on later frames."""

    def __init__(self, rate_hz: float | None) -> None:
        self._rate_hz = rate_hz
        self._slot: int | None = None

    def wants(self, time_s: float) -> bool:
        if self._rate_hz is None:
            return True
        slot = slot_of(time_s, self._rate_hz)
        is_new, self._slot = slot != self._slot, slot
        return is_new


def slot_of(time_s: float, rate_hz: float) -> int:
    # The margin keeps a frame that is stamped a few milliseconds early in its own slot.
    return math.floor(time_s * rate_hz + 0.1)


def size_for(aspect: float, pixel_count: int, multiple: int) -> tuple[int, int]:
    """The width and height of about `pixel_count` pixels that have this shape."""
    height = math.sqrt(pixel_count / aspect)
    columns, rows = round(height * aspect / multiple), round(height / multiple)
    return max(columns, 2) * multiple, max(rows, 2) * multiple


def same_shape(first_aspect: float, second_aspect: float) -> bool:
    return abs(math.log(first_aspect / second_aspect)) <= _ASPECT_TOLERANCE


def describe_shape(aspect: float) -> str:
    common = ((16, 9), (4, 3), (3, 2), (5, 4), (1, 1), (9, 16), (3, 4))
    near = (f"{w}:{h}" for w, h in common if abs(aspect * h / w - 1) < 0.025)
    return next(near, f"{aspect:.2f}:1")
