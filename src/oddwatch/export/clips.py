"""An event's clip and thumbnail, for scan and watch alike: what they show, and their marks."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from oddwatch.arrays import Box, Pixels
from oddwatch.events.event import Event
from oddwatch.export.drawing import mark
from oddwatch.features.boxes import box_at
from oddwatch.paths import slug
from oddwatch.store.database import Store
from oddwatch.store.events import Listed
from oddwatch.store.recordings import neighbour
from oddwatch.video import reader
from oddwatch.video.frames import FrameSpec, Span
from oddwatch.video.recording import Recording
from oddwatch.video.stills import display_spec, to_jpeg
from oddwatch.video.writer import VideoWriter
from oddwatch.wording import format_position

CLIP_RATE_HZ = 12.5
PADDING_S, MAX_CLIP_S = 2.0, 60.0
_MAX_TROUBLE_CLIP_S = 10.0
_BOX_LINGERS_S = 0.3
_BEFORE_CHANGE_S = 1.8


def clip_span(event: Event, longest_s: float = MAX_CLIP_S, before_s: float = PADDING_S) -> Span:
    """From where its story begins; if that is too long, still through its clearest moment."""
    longest_s = longest_s if event.track else min(longest_s, _MAX_TROUBLE_CLIP_S)
    start_s, end_s = event.began_s - before_s, event.end_s + PADDING_S
    start_s = max(start_s, min(event.clearest_s - 0.85 * longest_s, end_s - longest_s))
    return Span(start_s, min(end_s, start_s + longest_s))


def with_clip(event: Event, stem: str) -> Event:
    return replace(event, clip=f"clips/{stem}.mp4", thumbnail=f"clips/{stem}.jpg")


def media_stem(event: Event) -> str:
    """Readable, and different whenever the clip would be."""
    when = (
        event.start_time.strftime("%Y%m%d-%H%M%S")
        if event.start_time
        else format_position(event.start_s)
    )
    shown = (event.began_s, event.end_s, event.clearest_s)
    digest = hashlib.sha256(repr((event.id, *shown, event.start_time)).encode())
    return slug(f"{slug(event.camera)[:24]}-{when}") + f"-{digest.hexdigest()[:8]}"


def pictures(parts: Sequence[Excerpt], spec: FrameSpec) -> Iterator[tuple[Pixels, float]]:
    for part in parts:
        for frame, pixels in reader.pictures(part.recording, spec, part.span):
            yield pixels, part.offset_s + frame.time_s


def cut(event: Event, parts: Sequence[Excerpt]) -> tuple[bytes, bytes] | None:
    return encode(
        event, pictures(parts, display_spec(parts[0].recording.aspect, rate_hz=CLIP_RATE_HZ))
    )


def encode(event: Event, timed: Iterable[tuple[Pixels, float]]) -> tuple[bytes, bytes] | None:
    """The MP4 and the JPEG, or None if there are no pictures."""
    kept: dict[str, Pixels] = {}
    until_s = {"clearest": event.clearest_s + 0.02}
    until_s |= {"before": before_s(event)} if event.is_change else {}

    def with_marks(picture: Pixels, time_s: float) -> tuple[Pixels, float]:
        kept.update({n: picture.copy() for n in until_s if time_s <= until_s[n] or n not in kept})
        return marked(picture, event, time_s), time_s

    if (video := to_mp4(starmap(with_marks, timed))) is None:
        return None
    return video, to_jpeg(shown(event, kept["clearest"], event.clearest_s, kept.get("before")))


def to_mp4(timed: Iterable[tuple[Pixels, float]]) -> bytes | None:
    timed = iter(timed)
    if (first := next(timed, None)) is None:
        return None
    (height, width, _), first_s = first[0].shape, first[1]
    with TemporaryDirectory(prefix="oddwatch-") as folder:
        path = Path(folder, "clip.mp4")
        with VideoWriter(path, width, height, CLIP_RATE_HZ) as writer:
            for picture, time_s in chain([first], timed):
                writer.write(picture, time_s - first_s)
        return path.read_bytes()


def before_s(event: Event) -> float:
    """When a place that changed was still as it had been."""
    return event.began_s - _BEFORE_CHANGE_S


def shown(event: Event, picture: Pixels, time_s: float, before: Pixels | None) -> Pixels:
    """The event's picture. That of a change has the one from before at its side."""
    if before is None or not event.is_change:
        return marked(picture, event, time_s)
    box = box_at(event.track, time_s)
    pair = (("Before", before, before_s(event)), ("After", picture, time_s))
    return np.hstack(
        [mark(one, f"{word}  {caption(event, at_s)}", box) for word, one, at_s in pair]
    )


def marked(picture: Pixels, event: Event, time_s: float) -> Pixels:
    return mark(picture, caption(event, time_s), box_shown(event, time_s))


def caption(event: Event, time_s: float) -> str:
    if event.start_time is None:
        return format_position(max(time_s, 0.0))
    return (event.start_time + timedelta(seconds=time_s - event.start_s)).strftime(
        "%Y-%m-%d %H:%M:%S %z"
    )


def box_shown(event: Event, time_s: float) -> Box | None:
    is_on = event.began_s - _BOX_LINGERS_S <= time_s <= event.end_s + _BOX_LINGERS_S
    return box_at(event.track, time_s) if event.track and is_on else None


@dataclass(frozen=True)
class Excerpt:
    recording: Recording
    span: Span
    offset_s: float  # where the recording starts, on the event's clock


def excerpts(store: Store, listed: Listed, span: Span) -> list[Excerpt]:
    """Empty if the footage is gone."""
    at, position = partial(neighbour, store, listed.recording_id), 0
    offset_s = 0.0
    recording, is_joined = at(position)
    while is_joined and offset_s > span.start_s and (earlier := at(position - 1))[0]:
        (recording, is_joined), position = earlier, position - 1
        offset_s -= earlier[0].duration_s
    found = []
    while recording and offset_s < span.end_s:
        if recording.path.exists() and span.start_s - offset_s < recording.duration_s:
            found.append(
                Excerpt(
                    recording,
                    Span(max(span.start_s - offset_s, 0.0), span.end_s - offset_s),
                    offset_s,
                )
            )
        offset_s, position = offset_s + recording.duration_s, position + 1
        following, is_joined = at(position)
        recording = following if is_joined else None
    return found
