"""What a network is shown, and what its error then means."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import ClassVar

import numpy as np
from torch import Tensor

from oddwatch.arrays import Array
from oddwatch.detectors.contract import (
    Cue,
    Maps,
    Observation,
    Observer,
    PlainPixels,
    State,
    Stretch,
)
from oddwatch.detectors.networks.layers import Reconstruction
from oddwatch.video.frames import FrameSpec

type Prepare = Callable[[Observation], Array]  # to float32 (channels, height, width)

REASON = "Unlike anything that the network learned to rebuild"
_MEAN_EVERY = 5  # frames


class Input(ABC):
    cues: ClassVar[Mapping[str, Cue]]
    fades_s: ClassVar[Mapping[str, float]] = {}  # by cue: over how much of the past it is averaged

    @abstractmethod
    def frame_spec(self, aspect: float) -> FrameSpec: ...

    def observer(self) -> Observer:
        return PlainPixels()

    def fit(self, stretches: Sequence[Stretch]) -> State:
        """Sums, so that those of more footage simply add."""
        return {}

    @abstractmethod
    def preparer(self, state: State) -> Prepare: ...

    @abstractmethod
    def maps(self, error: Array, rebuilt: Reconstruction, state: State) -> Maps:
        """`error` is the newest frame less its reconstruction."""

    def spoiled(self, windows: Tensor, random: np.random.Generator) -> Tensor:
        """What the network is shown in training, when `windows` is what it should rebuild."""
        return windows


class GreyLevels(Input):
    """The papers' input, less the mean frame. Their score sums absolute errors."""

    cues: ClassVar[Mapping[str, Cue]] = {"error": Cue(REASON, pooling="mean")}

    def frame_spec(self, aspect: float) -> FrameSpec:
        return FrameSpec(227, 227)

    def fit(self, stretches: Sequence[Stretch]) -> State:
        frames = chain.from_iterable(stretch[::_MEAN_EVERY] for stretch in stretches)
        sums = sum(np.stack((np.ones(seen.planes.shape), seen.planes)) for seen in frames)
        return {"grey": np.asarray(sums)}

    def preparer(self, state: State) -> Prepare:
        count, total = state.get("grey", (1, 0))
        mean = np.float32(total / count)
        return lambda seen: (seen.planes[None] - mean) / np.float32(255)

    def maps(self, error: Array, rebuilt: Reconstruction, state: State) -> Maps:
        return {"error": np.abs(error[0])}
