"""Frames from a caller's own loop: checked, and brought to what a detector wants."""

import math

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.errors import FootageError, UsageError
from oddwatch.video.frames import Frame, FrameSpec, Sampler, describe_shape, same_shape
from oddwatch.video.scaling import resize


class CallerFrames:
    """Frames are uint8, grey or RGB (BGR with `bgr`), at any size of one shape and any rate."""

    def __init__(self, spec: FrameSpec, aspect: float, *, bgr: bool) -> None:
        self._spec, self._aspect, self._is_bgr = spec, aspect, bgr
        self._sampler, self._time_s = Sampler(spec.rate_hz), -math.inf

    def take(self, picture: Pixels, time_s: float) -> Frame:
        if not same_shape(aspect := aspect_of(picture), self._aspect):
            raise FootageError(
                f"The frame is {describe_shape(aspect)} but the model is for "
                f"{describe_shape(self._aspect)} footage. Learn a model for each camera."
            )
        if time_s is None or not self._time_s < time_s < math.inf:
            raise UsageError(f"Times must rise: {time_s} came after {self._time_s}.")
        self._time_s = float(time_s)
        is_wanted = self._sampler.wants(self._time_s)
        pixels = (
            resize(convert(picture, colour=self._spec.colour, bgr=self._is_bgr), self._spec)
            if is_wanted
            else None
        )
        return Frame(0, self._time_s, pixels)


def aspect_of(picture: Pixels) -> float:
    is_array = isinstance(picture, np.ndarray)
    is_picture = is_array and picture.size and picture.ndim >= 2 and picture.dtype == np.uint8
    if not is_picture or picture.shape[2:] not in ((), (3,), (4,)):
        got = f"{picture.dtype} {picture.shape}" if is_array else type(picture).__name__
        raise UsageError(f"A frame must be uint8 (height, width) or (height, width, 3); got {got}.")
    return float(picture.shape[1] / picture.shape[0])


def convert(picture: Pixels, *, colour: bool, bgr: bool) -> Pixels:
    """To RGB or to grey."""
    if picture.ndim == 2:
        return cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if colour else picture
    if colour:
        return cv2.cvtColor(picture, cv2.COLOR_BGRA2RGB if bgr else cv2.COLOR_RGBA2RGB)
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY if bgr else cv2.COLOR_RGB2GRAY)
