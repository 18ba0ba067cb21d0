"""Single pictures, for thumbnails and pages."""

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.video import reader
from oddwatch.video.frames import FrameSpec, Span
from oddwatch.video.recording import Recording


def display_spec(aspect: float, longest_side: int = 640, rate_hz: float | None = None) -> FrameSpec:
    width, height = (
        min(longest_side, longest_side * aspect),
        min(longest_side, longest_side / aspect),
    )
    return FrameSpec(
        2 * max(round(width / 2), 8), 2 * max(round(height / 2), 8), rate_hz, colour=True
    )


def still(recording: Recording, time_s: float) -> Pixels:
    """The first good picture from `time_s` on, in RGB; failing that, the recording's preview."""
    spec = display_spec(recording.aspect)
    for _, pixels in reader.pictures(recording, spec, Span(time_s)):
        return pixels
    return cv2.cvtColor(
        cv2.resize(recording.preview, (spec.width, spec.height)), cv2.COLOR_GRAY2RGB
    )


def to_jpeg(rgb: Pixels) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 82))[1].tobytes()


def from_jpeg(jpeg: bytes) -> Pixels:
    bgr = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    return cv2.cvtColor(np.asarray(bgr), cv2.COLOR_BGR2RGB)
