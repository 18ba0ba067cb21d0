"""Marks on RGB pictures: a region, a caption, a heat map."""

import cv2
import numpy as np

from oddwatch.arrays import Box, Grid, Pixels

_ALARM = (255, 72, 60)
_BOX_MARGIN_PX = 4


def outlined(picture: Pixels, box: Box | None) -> Pixels:
    """Draws in place."""
    height, width = picture.shape[:2]
    if box:
        corners = (
            np.array(box) * (width, height, width, height)
            + np.array((-1, -1, 1, 1)) * _BOX_MARGIN_PX
        )
        left, top, right, bottom = corners.clip(1, (width - 2, height - 2) * 2).astype(int).tolist()
        cv2.rectangle(picture, (left, top), (right, bottom), _ALARM, 2)
    return picture


def mark(picture: Pixels, caption: str, box: Box | None) -> Pixels:
    """Draws in place. The caption goes at the bottom, clear of most cameras' own clocks."""
    height = len(outlined(picture, box))
    (text_width, _), _ = cv2.getTextSize(caption, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)
    picture[-22:, : text_width + 12] //= 3
    cv2.putText(
        picture, caption, (6, height - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3, 1, cv2.LINE_AA
    )
    return picture


def with_heat(picture: Pixels, heat: Grid | None) -> Pixels:
    """Clear where the score is low, yellow at the alarm level, red beyond."""
    if heat is None:
        return picture
    level = cv2.resize(heat, picture.shape[1::-1])
    colour = cv2.applyColorMap(
        ((0.2 + level * 0.42).clip(0, 0.95) * 255).astype(np.uint8), cv2.COLORMAP_TURBO
    )
    opacity = ((level - 0.15) * 0.9).clip(0, 0.65)
    return cv2.blendLinear(picture, np.ascontiguousarray(colour[..., ::-1]), 1 - opacity, opacity)
