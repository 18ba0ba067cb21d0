"""oddwatch summary: events, or a search's matches, as one video."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.errors import UsageError
from oddwatch.export.clips import CLIP_RATE_HZ, box_shown, caption, pictures
from oddwatch.export.drawing import mark, outlined
from oddwatch.export.selection import Selection, Shot, of_events, of_matches
from oddwatch.files import check_new_or_own, drafted
from oddwatch.paths import StrPath
from oddwatch.progress import OnProgress, Progress, ignore_progress
from oddwatch.search.query import Found
from oddwatch.store.database import open_store
from oddwatch.video.frames import FrameSpec
from oddwatch.video.writer import VideoWriter
from oddwatch.wording import format_position

_WIDTH, _HEIGHT = 960, 540
_LINE_PX = 22
_LAST_CARD_S = 3.0


def summary(
    results: StrPath,
    output: StrPath | None = None,
    *,
    top: int | None = 10,
    real: bool = False,
    whole: bool = False,
    matches: Found | None = None,
    on_progress: OnProgress = ignore_progress,
    on_left_out: Callable[[str], object] = lambda _: None,
) -> Path:
    """The `top` events in order of time, or with None all of them; or what `find` gave.

    `real` takes only those marked real. Events are trimmed unless `whole`; matches never are.
    """
    if top is not None and not 1 <= top <= 1000:
        raise UsageError(f"--top must be between 1 and 1000, not {top}.")
    folder = Path(results)
    path = folder / "summary.mp4" if output is None else Path(output)
    with open_store(folder) as store:
        check_new_or_own(path)
        selection = (
            of_events(store, folder, top=top, real=real, whole=whole)
            if matches is None
            else of_matches(store, folder, matches)
        )
    with drafted(path) as draft, VideoWriter(draft, _WIDTH, _HEIGHT, CLIP_RATE_HZ) as writer:
        _write(writer, selection, on_progress)
    for words in selection.left_out:
        on_left_out(words)
    return path


def _write(writer: VideoWriter, selection: Selection, on_progress: OnProgress) -> None:
    written_s, count = 0.0, len(selection.shots)
    for number, shot in enumerate(selection.shots, 1):
        event, shift_s = shot.event, None
        verdict = f" (marked {event.verdict})" if event.verdict else ""
        for canvas, time_s in _canvases(shot):
            shift_s = written_s - time_s if shift_s is None else shift_s
            title = f"{number}/{count}  {event.camera}: {event.reason}{verdict}"
            mark(canvas[:_LINE_PX], title, None)
            writer.write(canvas, time_s + shift_s)
            written_s = time_s + shift_s + 1 / CLIP_RATE_HZ
        on_progress(Progress("Cutting the summary", number, count, "events"))
    if selection.left_out:  # so that it is said to whoever is handed the video, too
        card = np.zeros((_HEIGHT, _WIDTH, 3), np.uint8)
        for row, words in enumerate(["Left out of this video:", *selection.left_out], 8):
            mark(card[: row * _LINE_PX, 120:], words.partition(";")[0], None)
        for step in range(round(_LAST_CARD_S * CLIP_RATE_HZ)):
            writer.write(card, written_s + step / CLIP_RATE_HZ)


def _canvases(shot: Shot) -> Iterator[tuple[Pixels, float]]:
    """Each says which file it is from, how far into that, and the clock time if there is one."""
    event = shot.event
    for part in shot.parts:
        for picture, time_s in pictures([part], _fitting(part.recording.aspect)):
            if shot.is_marked:
                yield _centred(picture), time_s
                continue
            place = f"{part.recording.source[-60:]} at {format_position(time_s - part.offset_s)}"
            words = f"{caption(event, time_s)}   {place}" if event.start_time else place
            yield mark(_centred(outlined(picture, box_shown(event, time_s))), words, None), time_s


def _fitting(aspect: float) -> FrameSpec:
    width, height = min(_WIDTH, round(_HEIGHT * aspect)), min(_HEIGHT, round(_WIDTH / aspect))
    return FrameSpec(width, height, CLIP_RATE_HZ, colour=True)


def _centred(picture: Pixels) -> Pixels:
    rows, columns = _HEIGHT - picture.shape[0], _WIDTH - picture.shape[1]
    return np.pad(
        picture, ((rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2), (0, 0))
    )
