"""Whether the right place was flagged: the UCSD pixel criterion, RBDC and TBDC."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from oddwatch.arrays import Array, Box, Grid
from oddwatch.evaluation.metrics import auc, has_both_classes
from oddwatch.features.boxes import overlap

_MIN_OVERLAP = 0.1
_PIXEL_SHARE = 0.4
_TRACK_SHARE = 0.1
_MIN_REGION_PIXELS = 10


@dataclass
class Localisation:
    """One clip's tallies. Each figure is the highest threshold at which something is flagged."""

    frames: list[tuple[bool, float]] = field(default_factory=list)  # anomalous?, pixel criterion
    tracks: list[list[float]] = field(default_factory=list)  # each true region of each track
    false_regions: list[float] = field(default_factory=list)
    _previous: list[tuple[Box, int]] = field(default_factory=list)

    def add_frame(
        self, mask: Array, heat: Grid | None, found: Sequence[tuple[Box, float]] = ()
    ) -> None:
        heat = np.zeros((1, 1), np.float32) if heat is None else heat
        self.frames.append((bool(mask.any()), pixel_level(mask, heat)))
        self.add_regions(true_regions(mask), found)

    def add_regions(self, truths: Sequence[Box], found: Sequence[tuple[Box, float]]) -> None:
        self.false_regions += [
            score
            for box, score in found
            if all(overlap(box, true) < _MIN_OVERLAP for true in truths)
        ]
        current = []
        for true in truths:
            link, track = max(
                ((overlap(true, box), t) for box, t in self._previous), default=(0, 0)
            )
            if not link:
                track = len(self.tracks)
                self.tracks.append([])
            hits = (score for box, score in found if overlap(box, true) >= _MIN_OVERLAP)
            self.tracks[track].append(max(hits, default=-math.inf))
            current.append((true, track))
        self._previous = current


def pixel_level(mask: Array, heat: Grid) -> float:
    if not mask.any():
        return float(heat.max())
    inside = np.sort(
        cv2.resize(heat, mask.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)[mask > 0]
    )
    return float(inside[-math.ceil(_PIXEL_SHARE * len(inside) - 1e-9)])


def pixel_auc(clips: Sequence[Localisation]) -> float | None:
    frames = np.array([frame for clip in clips for frame in clip.frames]).reshape(-1, 2)
    truth = frames[:, 0] > 0
    return auc(truth, frames[:, 1]) if has_both_classes(truth) else None


def rbdc(clips: Sequence[Localisation], frame_count: int) -> float | None:
    regions = [level for clip in clips for track in clip.tracks for level in track]
    return _area(regions, clips, frame_count)


def tbdc(clips: Sequence[Localisation], frame_count: int) -> float | None:
    tracks = [sorted(track) for clip in clips for track in clip.tracks]
    return _area([t[-math.ceil(_TRACK_SHARE * len(t) - 1e-9)] for t in tracks], clips, frame_count)


def true_regions(mask: Array) -> list[Box]:
    marked = (np.asarray(mask) > 0).view(np.uint8)
    if not marked.any():
        return []
    left, top, across, down = cv2.boundingRect(marked)  # labelling costs as much for empty pixels
    stats = cv2.connectedComponentsWithStats(marked[top : top + down, left : left + across])[2]
    height, width = mask.shape
    return [
        (x / width, y / height, (x + w) / width, (y + h) / height)
        for x, y, w, h, area in np.add(stats[1:], (left, top, 0, 0, 0)).tolist()
        if area >= _MIN_REGION_PIXELS
    ]


def _area(levels: list[float], clips: Sequence[Localisation], frame_count: int) -> float | None:
    """Under recall, from 0 to 1 false regions a frame; flat beyond the curve's end."""
    if not levels:
        return None
    found, false = np.sort(levels), np.sort([s for clip in clips for s in clip.false_regions])
    thresholds = np.unique(np.r_[found[found > -math.inf], false, math.inf])[::-1]
    recall = 1 - found.searchsorted(thresholds) / len(found)
    rate = (len(false) - false.searchsorted(thresholds)) / frame_count
    crossing = slice(np.count_nonzero(rate < 1) + 1)
    at_one = np.interp(1.0, rate[crossing], recall[crossing])
    return float(np.trapezoid(np.r_[recall[rate < 1], at_one], np.r_[rate[rate < 1], 1.0]))
