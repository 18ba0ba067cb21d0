"""A frame in the forms that comparisons need, and what changed between two of them."""

from dataclasses import dataclass

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.features.cells import box_mean, median, shrink

# Light multiplies, so on a log scale it only adds, and a local mean takes it out again.
_LOG = (255 * np.log1p(np.arange(256) / 24) / np.log1p(255 / 24)).round().astype(np.uint8)
_LIGHT_WINDOW_PX = 25
_MIN_CHANGE = 8  # grey levels
_NOISE_MULTIPLE = 4.5  # of the median difference: three standard deviations
_DETAIL_CHANGE = 0.6


@dataclass(frozen=True, slots=True)
class Picture:
    grey: Pixels
    log: Pixels
    detail: Pixels  # the log picture without its lighting, around 128

    @classmethod
    def of(cls, grey: Pixels) -> "Picture":
        log = to_log(grey)
        return cls(grey, log, cv2.addWeighted(log, 1, box_mean(log, _LIGHT_WINDOW_PX), -1, 128))


def to_log(grey: Pixels) -> Pixels:
    return cv2.LUT(grey, _LOG)


def changed_share(now: Picture, before: Picture) -> Pixels:
    """For each cell, the share (of 255) of pixels that changed more than noise or light explain."""
    difference = cv2.absdiff(now.grey, before.grey)
    level = max(_MIN_CHANGE, _NOISE_MULTIPLE * median(difference[::9, ::9]))
    _, changed = cv2.threshold(difference, level, 255, cv2.THRESH_BINARY)
    _, in_detail = cv2.threshold(
        cv2.absdiff(now.detail, before.detail), _DETAIL_CHANGE * _MIN_CHANGE, 255, cv2.THRESH_BINARY
    )
    return shrink(cv2.bitwise_and(changed, in_detail))
