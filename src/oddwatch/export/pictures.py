"""Pictures of what a model knows: its habits, and its workings on one moment."""

import io
from pathlib import Path

import cv2
from PIL import Image, PngImagePlugin

from oddwatch.analysis.observing import Observing
from oddwatch.arrays import Pixels
from oddwatch.errors import UsageError
from oddwatch.files import SIGNATURE, check_new_or_own, write_atomically
from oddwatch.model.model import Model
from oddwatch.video import reader
from oddwatch.video.frames import Span
from oddwatch.video.stills import from_jpeg


def draw_model(model: Model, path: Path) -> None:
    picture = cv2.resize(from_jpeg(model.profile.origin.picture_jpeg), None, fx=1.5, fy=1.5)
    drawn = model.detector.draw(model.state, picture)
    drawn[model.profile.zones.watched(*drawn.shape[:2]) == 0] //= 4
    _save(drawn, path)


def explain(
    model: Model, footage: Path, at_s: float, path: Path, *, fps: float | None = None
) -> None:
    recording = reader.probe(footage, fps)
    model.check_shape(recording.source, recording.aspect)
    if at_s >= recording.duration_s:
        raise UsageError(
            f"{recording.source} ends at {recording.duration_s:.1f} s, before {at_s:g} s."
        )
    observing = Observing(model.detector)
    span = Span(max(at_s - model.detector.history_s, 0.0), at_s + 1e-3)
    observed = (
        observing.push(frame, frame.time_s)
        for frame, _ in reader.pictures(recording, model.frame_spec, span)
    )
    stretch = [one.observation for one in observed if one and one.observation]
    picture = model.detector.explain(model.state, stretch)
    if picture is None:
        raise UsageError(
            f"The {model.detector_name} detector has nothing to show at {at_s:g} s. "
            "Networks do, after their first frames."
        )
    _save(picture, path)


def _save(rgb: Pixels, path: Path) -> None:
    content, info = io.BytesIO(), PngImagePlugin.PngInfo()
    info.add_text("Software", SIGNATURE)
    kind = "JPEG" if path.suffix.lower() in (".jpg", ".jpeg") else "PNG"
    Image.fromarray(rgb).save(content, kind, pnginfo=info, comment=SIGNATURE)
    check_new_or_own(path)
    write_atomically(path, content.getvalue())
