"""Random windows of consecutive frames, read from disk as they are needed."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from oddwatch.arrays import Array
from oddwatch.detectors.contract import Stretch
from oddwatch.detectors.networks.inputs import Input
from oddwatch.detectors.networks.recipe import Recipe

_CROPS_PER_WINDOW = 2
_ANYWHERE_SHARE = 0.15  # of crops; the rest are cut around motion


class Windows:
    def __init__(self, stretches: Sequence[Stretch], prepare: Input, recipe: Recipe) -> None:
        self._stretches = [stretch for stretch in stretches if len(stretch) >= recipe.window]
        self._ends = np.cumsum([0, *(len(s) - recipe.window + 1 for s in self._stretches)])
        self._prepare, self._recipe = prepare, recipe

    def __len__(self) -> int:
        return int(self._ends[-1])

    def __getitem__(self, number: int) -> Array:
        """(time, channels, height, width)"""
        which = int(np.searchsorted(self._ends, number, side="right")) - 1
        start = number - int(self._ends[which])
        frames = self._stretches[which][start : start + self._recipe.window]
        return np.stack([self._prepare(observation) for observation in frames])

    def batch(self, size: int, random: np.random.Generator) -> Tensor:
        side = self._recipe.crop
        windows: list[Array] = []
        while len(windows) < size:
            window = self[int(random.integers(len(self)))]
            windows += _crops(window, side, random) if side else [window]
        return torch.from_numpy(np.stack(windows[:size]))

    def evenly(self, count: int) -> list[int]:
        return [int(n) for n in np.unique(np.linspace(0, len(self) - 1, count).astype(int))]


def _crops(window: Array, side: int, random: np.random.Generator) -> list[Array]:
    height, width = window.shape[-2:]
    energy = cv2.resize(np.square(window[-1]).sum(axis=0), (24, 16), interpolation=cv2.INTER_AREA)
    interest = energy.ravel().astype(float) + 1e-9
    chances = (1 - _ANYWHERE_SHARE) * interest / interest.sum() + _ANYWHERE_SHARE / interest.size
    crops = []
    for spot in random.choice(interest.size, _CROPS_PER_WINDOW, p=chances):
        y, x = (np.array(divmod(spot, 24)) + random.random(2)) / (16, 24) * (height, width)
        top = int(np.clip(y - side / 2, 0, max(height - side, 0)))
        left = int(np.clip(x - side / 2, 0, max(width - side, 0)))
        crops.append(window[..., top : top + side, left : left + side])
    return crops
