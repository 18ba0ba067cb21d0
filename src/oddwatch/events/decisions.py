"""What people decide after the analysis, applied to what it saw: zones, examples, sensitivity."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from oddwatch.arrays import Array
from oddwatch.events.samples import Block
from oddwatch.model.examples import Example
from oddwatch.model.model import Model
from oddwatch.model.zones import Zones

_SIDE = 256
# A region counts if this share of its box is watched. Feet alone may stand in a zone to watch.
_WATCHED_SHARE, _ONLY_SHARE = 0.25, 0.1


@dataclass(frozen=True)
class Decisions:
    zones: Zones = field(default_factory=Zones)
    sensitivity: float = 1.0
    examples: tuple[Example, ...] = ()

    @classmethod
    def of(cls, model: Model) -> Decisions:
        return cls(model.profile.zones, model.profile.sensitivity, model.profile.examples)

    def apply(self, block: Block, cues: Sequence[str]) -> Block:
        regions = block.regions
        if not len(regions):
            return block
        regions = regions[self._is_watched(regions["box"])] if self.zones else regions.copy()
        regions["score"] *= self.sensitivity
        if self.examples:
            regions["damping"] = self._damping(regions, block.samples[regions["sample"]], cues)
            regions["score"] /= regions["damping"]
        return Block(block.samples, regions)

    @cached_property
    def _watched_sums(self) -> Array:
        return cv2.integral(self.zones.watched(_SIDE, _SIDE))

    def _is_watched(self, boxes: Array) -> Array:
        sums = self._watched_sums
        left, top, right, bottom = (
            (boxes.astype(float) * _SIDE).round().clip(0, _SIDE).astype(int).T
        )
        watched = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        most = np.minimum((right - left) * (bottom - top), sums[-1, -1])
        return np.asarray(watched >= (_ONLY_SHARE if self.zones.watch else _WATCHED_SHARE) * most)

    def _damping(self, regions: Array, samples: Array, cues: Sequence[str]) -> Array:
        damping, boxes = np.ones(len(regions), np.float32), regions["box"].astype(float)
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        conditions, which = np.unique(samples[["brightness", "hour"]], return_inverse=True)
        for example in self.examples:
            is_alike = np.array([example.suits(*pair) for pair in conditions.tolist()], bool)
            if is_alike.any():
                has_cue = np.array([cue in example.cues for cue in cues])
                like = np.flatnonzero(is_alike[which] & has_cue[regions["cue"]])
                like = like[example.covers(centres[like])]
                damping[like] = np.maximum(damping[like], example.damping(self.sensitivity))
        return damping
