"""How the camera's picture looks when it is healthy: a few views, such as day, dusk and night."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from oddwatch.arrays import Grid
from oddwatch.features.appearance import (
    FEATURELESS_CONTRAST,
    SIZE,
    Appearance,
    light_ratio,
    likeness,
)

_MAX_VIEWS = 24
_SAME_LIKENESS = 0.6
_SAME_LIGHT = 1.35  # as a ratio


@dataclass(frozen=True)
class View:
    weight: float  # samples that it stands for
    brightness: float
    contrast: float
    sharpness: float
    flicker: float  # the share of pixels that differ at all from frame to frame
    packed_outlines: bytes = field(repr=False)

    @classmethod
    def of(cls, appearance: Appearance, flicker: float) -> View:
        packed = appearance.outlines.astype("<f2").tobytes()
        return cls(
            1.0, appearance.brightness, appearance.contrast, appearance.sharpness, flicker, packed
        )

    @property
    def outlines(self) -> Grid:
        return np.frombuffer(self.packed_outlines, "<f2").reshape(SIZE[::-1]).astype(np.float32)


def summarise(views: Iterable[View]) -> tuple[View, ...]:
    """Fold views that look alike into one, and keep those seen most."""
    kept: list[View] = []
    for view in views:
        at = next((at for at, other in enumerate(kept) if _alike(view, other)), None)
        if at is not None:
            kept[at] = _blend(kept[at], view)
            continue
        if len(kept) == _MAX_VIEWS:
            kept.remove(min(kept, key=lambda other: other.weight))
        kept.append(view)
    return tuple(kept)


def _alike(first: View, second: View) -> bool:
    if light_ratio(first.brightness, second.brightness) > _SAME_LIGHT:
        return False
    both_featureless = max(first.contrast, second.contrast) < FEATURELESS_CONTRAST
    return both_featureless or likeness(first.outlines, second.outlines) > _SAME_LIKENESS


def _blend(first: View, second: View) -> View:
    weight = first.weight + second.weight
    share = second.weight / weight
    outlines = first.outlines * (1 - share) + second.outlines * share
    brightness, contrast, sharpness, flicker = (
        getattr(first, name) * (1 - share) + getattr(second, name) * share
        for name in ("brightness", "contrast", "sharpness", "flicker")
    )
    packed = (outlines / (np.linalg.norm(outlines) + 1e-6)).astype("<f2").tobytes()
    return View(weight, brightness, contrast, sharpness, flicker, packed)
