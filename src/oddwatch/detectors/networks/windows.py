"""Random windows of consecutive frames, from an even sample of the footage that fits in memory."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from oddwatch.detectors.contract import Stretch
from oddwatch.detectors.networks.inputs import Prepare
from oddwatch.detectors.networks.recipe import Recipe

_MAX_BYTES = 1 << 30
_PIECE_FRAMES = 200
_ANY_SHARE = 0.15  # of windows; the rest are drawn by how much is in them


class Windows:
    def __init__(
        self, stretches: Sequence[Stretch], prepare: Prepare, recipe: Recipe, device: torch.device
    ) -> None:
        self._recipe, window = recipe, recipe.window
        pieces = [
            stretch[start : start + _PIECE_FRAMES + window - 1]
            for stretch in stretches
            for start in range(0, len(stretch) - window + 1, _PIECE_FRAMES)
        ]
        shape = prepare(pieces[0][0]).shape if pieces else (1,)
        total = sum(map(len, pieces)) * 2 * math.prod(shape)
        pieces = pieces[:: max(math.ceil(total / _MAX_BYTES), 1)]
        frames = np.empty((sum(map(len, pieces)), *shape), np.float16)
        starts: list[int] = []
        energy, at = np.empty(len(frames)), 0
        for piece in pieces:
            starts += range(at, at + len(piece) - window + 1)
            for observation in piece:
                frames[at] = frame = prepare(observation)
                energy[at], at = np.abs(frame).sum() + 1e-9, at + 1
        self._frames, self._starts = torch.from_numpy(frames).to(device), np.array(starts, np.int64)
        interest = energy[self._starts + window - 1]
        mixed = (1 - _ANY_SHARE) * interest / interest.sum() + _ANY_SHARE / max(len(starts), 1)
        self._chances = None if recipe.by_the_paper else mixed

    def __len__(self) -> int:
        return len(self._starts)

    def batch(self, size: int, random: np.random.Generator) -> Tensor:
        """(batch, time, channels, height, width)"""
        starts = random.choice(self._starts, size, p=self._chances)
        windows = self._frames[torch.from_numpy(starts[:, None] + np.arange(self._recipe.window))]
        if side := self._recipe.crop:
            corners = random.integers(
                np.maximum(np.array(windows.shape[-2:]) - side, 0) + 1, size=(size, 2)
            )
            pairs = zip(windows, corners.tolist(), strict=True)
            windows = torch.stack([one[..., y : y + side, x : x + side] for one, (y, x) in pairs])
        return windows.float()
