"""Writing H.264 video that browsers and phones play."""

from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av

from oddwatch.arrays import Pixels
from oddwatch.files import SIGNATURE

_TICK = Fraction(1, 90_000)


class VideoWriter:
    def __init__(self, path: Path, width: int, height: int, fps: float, *, crf: int = 24) -> None:
        self._container = av.open(f"file:{path}", "w", "mp4", options={"movflags": "+faststart"})
        self._container.metadata["comment"] = SIGNATURE
        self._stream = self._container.add_stream(
            "libx264",
            rate=Fraction(fps).limit_denominator(1001),
            options={"preset": "superfast", "crf": str(crf)},
        )
        self._stream.width, self._stream.height = width, height
        self._stream.pix_fmt = "yuv420p"
        self._stream.codec_context.time_base = _TICK
        self._last_tick = -1

    def write(self, rgb: Pixels, time_s: float) -> None:
        frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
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
