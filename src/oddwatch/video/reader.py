"""One way to read any recording."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from oddwatch.arrays import Pixels
from oddwatch.errors import FootageError
from oddwatch.paths import as_text
from oddwatch.video import framefolder, videofile
from oddwatch.video.container import NotVideoError
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S, Frame, FrameSpec, Gap, GapKind, Span
from oddwatch.video.recording import Recording
from oddwatch.video.survey import survey

WHOLE = (Span(),)


def probe(path: Path, fps: float | None = None, track: int = 1) -> Recording:
    try:
        if path.is_dir():
            return framefolder.survey(path, fps)
        if path.is_file():
            return survey(path, fps, track)
        if path.is_symlink() and not path.exists():
            raise FootageError(
                f"{as_text(path)} is a link to {as_text(path.readlink())}, which is not there."
            )
        path.stat()
        raise NotVideoError(f"{as_text(path)} is not a regular file.")
    except OSError as error:
        raise FootageError(f"{as_text(path)} cannot be read: {error.strerror}.") from error


def pictures(recording: Recording, spec: FrameSpec, span: Span) -> Iterator[tuple[Frame, Pixels]]:
    """Only the frames that have one."""
    for frame in read(recording, spec, [span]):
        if isinstance(frame, Frame) and frame.pixels is not None:
            yield frame, frame.pixels


def read(
    recording: Recording, spec: FrameSpec, spans: Sequence[Span] = WHOLE
) -> Iterator[Frame | Gap]:
    """Every frame inside `spans`, and a Gap after each stretch that gave no pictures."""
    step_s = recording.frame_interval_s
    lost_since_s: float | None = None
    last: Frame | None = None
    items = framefolder.read if recording.is_folder else videofile.read
    try:
        for item in items(recording, spec, spans):
            if isinstance(item, Gap):
                start_s, lost_since_s = item.start_s if lost_since_s is None else lost_since_s, None
                yield Gap(item.kind, start_s, item.end_s)
                continue
            adjoins = last is not None and item.index == last.index + 1
            if last and lost_since_s is not None and not (item.lost and adjoins):
                yield Gap(
                    GapKind.DAMAGED, lost_since_s, item.time_s if adjoins else last.time_s + step_s
                )
                lost_since_s = None
            elif last and adjoins and item.time_s - last.time_s > MAX_FRAME_INTERVAL_S:
                yield Gap(GapKind.NOT_RECORDED, last.time_s + min(step_s, 1.0), item.time_s)
            if item.lost and lost_since_s is None:
                lost_since_s = item.time_s
            last = item
            yield item
    except OSError, FootageError:  # a recorder deleted the file, or its disk failed
        end_s = last.time_s + step_s if last else 0.0
        yield Gap(GapKind.UNREADABLE, end_s, max(end_s, recording.duration_s))
    if last and lost_since_s is not None:
        yield Gap(GapKind.DAMAGED, lost_since_s, last.time_s + step_s)
