"""From a detector's maps to one score: zones, examples, calibration, and the strongest cue."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from oddwatch.arrays import Box, Grid
from oddwatch.detectors.contract import Cue, Maps
from oddwatch.errors import OddwatchError
from oddwatch.events.samples import RELEASE_LEVEL, Sample, Status
from oddwatch.model.examples import Example
from oddwatch.model.model import Model
from oddwatch.model.zones import Zones

_MAX_DAMPING = 1000.0
REGION_LEVEL = 0.45  # a region reaches as far as this share of its peak


class Pooling:
    """Maps to raw scores. Calibration and scoring share it, so zones count in both."""

    def __init__(
        self, cues: Mapping[str, Cue], zones: Zones, examples: Sequence[Example] = ()
    ) -> None:
        self._cues, self._zones, self._examples = cues, zones, examples
        self.undamped: dict[str, float] = {}  # the latest raw scores before examples applied
        self._weights: dict[tuple[object, ...], Grid] = {}

    def __call__(
        self, maps: Maps, brightness: int = 0, hour: int | None = None
    ) -> dict[str, tuple[float, Grid]]:
        pooled, self.undamped = {}, {}
        for name, grid in maps.items():
            examples = [e for e in self._examples if e.applies(name, brightness, hour)]
            if examples:
                undamped = grid * self._weight(grid.shape, [])
                self.undamped[name] = float(getattr(undamped, self._cues[name].pooling)())
            if self._zones or examples:
                grid = grid * self._weight(grid.shape, examples)
            raw = float(grid.max() if self._cues[name].pooling == "max" else grid.mean())
            if not -1e-4 <= raw < np.inf:
                raise OddwatchError(
                    f"The cue {name!r} gave {raw}; maps must be finite and not negative."
                )
            pooled[name] = (max(raw, 0.0), grid)
        return pooled

    def row(self, time_s: float, pooled: Mapping[str, tuple[float, Grid]]) -> list[float]:
        """As Calibration.of takes them."""
        return [time_s, *(pooled[name][0] if name in pooled else 0.0 for name in self._cues)]

    def _weight(self, shape: tuple[int, ...], examples: list[Example]) -> Grid:
        key = (*shape, *(example.event_id for example in examples))
        if key not in self._weights:
            parts = [self._zones.watched(*shape), *(e.damping(*shape) for e in examples)]
            self._weights[key] = np.minimum.reduce(parts)
        return self._weights[key]


class Fusion:
    def __init__(self, model: Model, *, with_heat: bool) -> None:
        self._cues = model.detector.cues
        self._numbers = {name: number for number, name in enumerate(self._cues)}
        self._scales = model.scales
        self._pool = Pooling(self._cues, model.profile.zones, model.profile.examples)
        self._with_heat = with_heat

    def __call__(self, maps: Maps, time_s: float, brightness: int, hour: int | None) -> Sample:
        """The strongest cue speaks alone: adding cues up would let the dull ones drown it."""
        sample = Sample(time_s, 0.0, Status.ANALYSED)
        leading: tuple[Cue, Grid] | None = None
        pooled = self._pool(maps, brightness, hour)
        sample.raw = self._pool.row(time_s, pooled)
        for name, (raw, grid) in pooled.items():
            score = self._scales[name](raw)
            if score >= RELEASE_LEVEL:
                sample.raised_cues |= 1 << self._numbers[name]
            if self._with_heat and score > 0:
                heat = np.maximum(grid, 0) * np.float32(score / grid.max())
                sample.heat = heat if sample.heat is None else np.maximum(sample.heat, heat)
            if score > sample.score:
                sample.score, sample.cue, leading = (
                    score,
                    self._numbers[name],
                    (self._cues[name], grid),
                )
        if leading:
            undamped = (self._scales[name](raw) for name, raw in self._pool.undamped.items())
            sample.damping = min(max((sample.score, *undamped)) / sample.score, _MAX_DAMPING)
            cue, grid = leading
            sample.box = strongest_region(grid, whole=cue.is_widespread)
        return sample


def strongest_region(grid: Grid, *, whole: bool = False) -> Box:
    _, peak, _, at = cv2.minMaxLoc(grid)
    strong = (grid >= REGION_LEVEL * peak).view(np.uint8)
    x, y, width, height = (
        cv2.boundingRect(strong) if whole else cv2.floodFill(strong, None, at, (2,), flags=8)[3]
    )
    rows, columns = grid.shape
    return x / columns, y / rows, (x + width) / columns, (y + height) / rows
