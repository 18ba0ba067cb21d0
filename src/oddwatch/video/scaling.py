"""Bringing pictures upright and to the size that a consumer wants."""

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from oddwatch.arrays import Pixels
from oddwatch.video.frames import FrameSpec


class Scaler:
    """Decoded frames to pixels. Grey output touches the luma plane alone, once."""

    def __init__(self, spec: FrameSpec) -> None:
        self._spec = spec
        self._reformatter = VideoReformatter()
        self._turns: int | None = None

    def __call__(self, image: VideoFrame) -> Pixels:
        spec = self._spec
        if self._turns is None:
            self._turns = _quarter_turns(image)
        width, height = (spec.height, spec.width) if self._turns % 2 else (spec.width, spec.height)
        # Luma needs no matrix, and cameras declare some that the scaler refuses.
        is_709 = spec.colour and image.colorspace == Colorspace.ITU709
        scaled = self._reformatter.reformat(
            image,
            width,
            height,
            format="rgb24" if spec.colour else "gray",
            src_colorspace=Colorspace.ITU709 if is_709 else Colorspace.ITU601,
            dst_colorspace=Colorspace.ITU601,
            dst_color_range=ColorRange.JPEG,
            interpolation="AREA",
            threads=1,
        ).to_ndarray()
        return np.ascontiguousarray(np.rot90(scaled, self._turns) if self._turns else scaled)


def shown_size(image: VideoFrame, pixel_aspect: float) -> tuple[int, int]:
    width = max(round(image.width * pixel_aspect), 1)
    return (image.height, width) if _quarter_turns(image) % 2 else (width, image.height)


def _quarter_turns(image: VideoFrame) -> int:
    return round(image.rotation / 90) % 4


def resize(pixels: Pixels, spec: FrameSpec) -> Pixels:
    # Averaging is many times quicker by halves than by any other ratio.
    while pixels.shape[1] >= 2 * spec.width and pixels.shape[0] >= 2 * spec.height:
        even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (spec.width, spec.height), interpolation=cv2.INTER_LINEAR)
