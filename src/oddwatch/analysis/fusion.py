"""From a detector's maps to raw scores, and to scored regions."""

from collections.abc import Mapping
from functools import cache
from itertools import islice

import numpy as np

from oddwatch.analysis.regions import RegionFinder, strong_part
from oddwatch.arrays import Grid
from oddwatch.detectors.contract import Cue, Detector, Maps
from oddwatch.errors import OddwatchError
from oddwatch.events.samples import KEPT_LEVEL, Scored
from oddwatch.features.tracker import Tracked
from oddwatch.model.model import Model
from oddwatch.model.zones import Zones

_MAX_REGIONS = 24  # of one cue in one frame


class Pooling:
    """Maps to raw scores, as calibration takes them, within the zones."""

    def __init__(self, cues: Mapping[str, Cue], zones: Zones) -> None:
        self._cues, self._zones = cues, zones
        self._watched = cache(zones.watched)

    def watched(self, grid: Grid) -> Grid:
        return grid * self._watched(*grid.shape) if self._zones else grid

    def raw(self, name: str, grid: Grid) -> float:
        raw = float(grid.max() if self._cues[name].pooling == "max" else grid.mean())
        if not -1e-4 <= raw < np.inf:
            raise OddwatchError(
                f"The cue {name!r} gave {raw}; maps must be finite and not negative."
            )
        return max(raw, 0.0)

    def row(self, time_s: float, maps: Maps) -> list[float]:
        """As Calibration.of takes them."""
        raws = {name: self.raw(name, self.watched(grid)) for name, grid in maps.items()}
        return [time_s, *(raws.get(name, 0.0) for name in self._cues)]


def needs_zones(detector: Detector) -> bool:
    """A mean over the whole picture cannot be taken apart later, as regions can."""
    return any(cue.pooling == "mean" for cue in detector.cues.values())


class Fusion:
    """Each cue speaks alone: adding them up would let the dull ones drown the strongest."""

    def __init__(self, model: Model) -> None:
        self._cues, self._scales = model.detector.cues, model.scales
        self._numbers = {name: number for number, name in enumerate(self._cues)}
        self._lowest = {n: float(s.raw(np.array(KEPT_LEVEL))) for n, s in self._scales.items()}
        self.pooling = Pooling(self._cues, model.profile.zones)

    def regions(self, maps: Maps, tracked: Tracked) -> list[Scored]:
        """All down to the level that is kept, and the highest in any case. Track 0 is none."""
        grids = {
            name: self.pooling.watched(grid) if self._cues[name].pooling == "mean" else grid
            for name, grid in maps.items()
        }
        scores = {n: self._scales[n](self.pooling.raw(n, grid)) for n, grid in grids.items()}
        least = min(max(scores.values(), default=0.0), KEPT_LEVEL)
        finder, regions = RegionFinder(tracked), []
        for name, grid in grids.items():
            cue, number, score = self._cues[name], self._numbers[name], scores[name]
            if score < least or not score:
                continue
            if cue.is_widespread:
                regions.append(Scored(0, number, score, strong_part(grid)))
                continue
            is_one = cue.pooling == "mean" or score < KEPT_LEVEL
            lowest = np.inf if is_one else self._lowest[name]
            found = finder.find(grid, lowest, is_exact=cue.tells != "manner")
            for peak, track, box in islice(found, _MAX_REGIONS):
                regions.append(
                    Scored(track, number, score if is_one else self._scales[name](peak), box)
                )
        return regions

    def raw_and_heat(self, time_s: float, maps: Maps) -> tuple[list[float], Grid | None]:
        """The row that calibration takes, and where the scores lie."""
        row, heat = self.pooling.row(time_s, maps), None
        for name, whole in maps.items():
            raw, grid = row[1 + self._numbers[name]], self.pooling.watched(whole)
            if score := self._scales[name](raw):
                peak = raw if self._cues[name].pooling == "max" else grid.max()
                own = grid * np.float32(score / peak)
                heat = np.maximum(own, 0 if heat is None else heat, out=own)
        return row, heat
