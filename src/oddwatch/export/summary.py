"""oddwatch summary: the top events as one highlight video."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.errors import OddwatchError, UsageError
from oddwatch.events.event import MOMENT
from oddwatch.export.clips import CLIP_RATE_HZ, Excerpt, clip_span, excerpts, marked, pictures
from oddwatch.export.drawing import mark
from oddwatch.files import write_new_or_own
from oddwatch.paths import StrPath, as_text
from oddwatch.progress import OnProgress, Progress, ignore_progress
from oddwatch.store import events
from oddwatch.store.database import open_store
from oddwatch.video import reader
from oddwatch.video.frames import FrameSpec, Span
from oddwatch.video.writer import VideoWriter

_WIDTH, _HEIGHT = 960, 540
_LONGEST_S = 12.0


def summary(
    results: StrPath,
    output: StrPath | None = None,
    *,
    top: int = 10,
    on_progress: OnProgress = ignore_progress,
) -> Path:
    """In order of time. With no events, it shows the top moments instead."""
    if not 1 <= top <= 1000:
        raise UsageError(f"--top must be between 1 and 1000, not {top}.")
    folder = Path(results)
    path = folder / "summary.mp4" if output is None else Path(output)
    with open_store(folder) as store:
        chosen = [
            listed
            for listed in events.find(store, events.Filter(), limit=top)
            if listed.event.alerts
        ]
        chosen = chosen or list(events.find(store, events.Filter(kind=MOMENT), limit=top))
        chosen.sort(key=lambda listed: listed.axis_s)
        scenes = [
            (listed.event, excerpts(store, listed, clip_span(listed.event, _LONGEST_S)))
            for listed in chosen
        ]
    scenes = [(e, parts) for e, parts in scenes if parts or (e.clip and (folder / e.clip).exists())]
    if not scenes:
        raise OddwatchError(
            f"{as_text(results)} has no event whose footage or clip is still there."
        )
    with TemporaryDirectory(prefix="oddwatch-") as drafts:
        written_s = 0.0
        with VideoWriter(Path(drafts, "summary.mp4"), _WIDTH, _HEIGHT, CLIP_RATE_HZ) as writer:
            for number, (event, parts) in enumerate(scenes, 1):
                is_original = bool(parts)  # otherwise the event's own clip, which is already marked
                parts = parts or [
                    Excerpt(reader.probe(folder / str(event.clip)), Span(0, _LONGEST_S), 0.0)
                ]
                shift_s = None
                for picture, time_s in pictures(parts, _fitting(parts[0].recording.aspect)):
                    shift_s = written_s - time_s if shift_s is None else shift_s
                    canvas = _centred(marked(picture, event, time_s) if is_original else picture)
                    mark(
                        canvas[:22], f"{number}/{len(scenes)}  {event.camera}: {event.reason}", None
                    )
                    writer.write(canvas, time_s + shift_s)
                    written_s = time_s + shift_s + 1 / CLIP_RATE_HZ
                on_progress(Progress("Cutting the summary", number, len(scenes), "events"))
        write_new_or_own(path, Path(drafts, "summary.mp4").read_bytes())
    return path


def _fitting(aspect: float) -> FrameSpec:
    width, height = min(_WIDTH, round(_HEIGHT * aspect)), min(_HEIGHT, round(_WIDTH / aspect))
    return FrameSpec(width, height, CLIP_RATE_HZ, colour=True)


def _centred(picture: Pixels) -> Pixels:
    rows, columns = _HEIGHT - picture.shape[0], _WIDTH - picture.shape[1]
    return np.pad(
        picture, ((rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2), (0, 0))
    )
