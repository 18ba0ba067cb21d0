"""Writing H.264 video that browsers and phones play."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import cv2

from oddwatch.arrays import Pixels
from oddwatch.files import SIGNATURE

_TICK = Fraction(1, 90_000)
# x264's quickest search, with the two tools that win back most of the size.
_QUICK = {"preset": "ultrafast", "crf": "25", "x264-params": "cabac=1:deblock=0,0"}


class VideoWriter:
    def __init__(
        self, path: Path, width: int, height: int, fps: float, options: Mapping[str, str] = _QUICK
    ) -> None:
        self._container = av.open(f"file:{path}", "w", "mp4", options={"movflags": "+faststart"})
        self._container.metadata["comment"] = SIGNATURE
        self._stream = self._container.add_stream(
            "libx264",
            rate=Fraction(fps).limit_denominator(1001),
            options=dict(options),
        )
        codec = self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = width, height, "yuv420p", _TICK
        self._last_tick = -1

    def write(self, rgb: Pixels, time_s: float) -> None:
        planar: Pixels = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)  # quicker than FFmpeg does it
        frame = av.VideoFrame.from_numpy_buffer(planar, format="yuv420p")
        frame.pts = self._last_tick = max(round(time_s / _TICK), self._last_tick + 1)
        frame.time_base = _TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode())

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.close()
