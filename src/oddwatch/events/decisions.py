"""What people decide after the analysis, applied to what it saw: zones, examples, sensitivity."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from oddwatch.arrays import Array
from oddwatch.events.samples import Block
from oddwatch.model.examples import Example
from oddwatch.model.model import Model
from oddwatch.model.zones import Zones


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
        regions = regions[self.zones.holds(regions["box"])] if self.zones else regions.copy()
        regions["score"] *= self.sensitivity
        if self.examples:
            regions["damping"] = self._damping(regions, block.samples[regions["sample"]], cues)
            regions["score"] /= regions["damping"]
        return Block(block.samples, regions)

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
