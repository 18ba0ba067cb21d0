"""From a network's reconstructions to heat maps."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from oddwatch.arrays import Array, Grid
from oddwatch.detectors.contract import Maps, Observation
from oddwatch.detectors.networks.crae import CRAE, SlidingCRAE
from oddwatch.detectors.networks.inputs import Input
from oddwatch.detectors.networks.layers import Reconstruction
from oddwatch.detectors.networks.memae import MemoryAE, SlidingMemoryAE
from oddwatch.detectors.networks.recipe import Recipe, precision
from oddwatch.detectors.networks.windows import Windows
from oddwatch.features.cells import box_mean

_REGION_CELLS = 5
_FADE_S = 0.3
_SCALE_WINDOWS = 400
_SCALE_BORROWING = 0.3  # how much of the scene's average error each place is credited with


@dataclass(frozen=True)
class Trained:
    """A network ready to score. Calling it gives a stream."""

    network: CRAE | MemoryAE
    recipe: Recipe
    prepare: Input
    device: torch.device
    error_scale: Grid | None = None

    def __call__(self) -> NetworkStream:
        return NetworkStream(self)

    def rebuild(self, window: Array) -> Reconstruction:
        """The plain computation, on one (time, channels, height, width) window."""
        clip = torch.from_numpy(window[None, : self.recipe.steps_in]).to(self.device)
        with torch.inference_mode(), precision(self.device):
            rebuilt: Reconstruction = self.network(clip)
        return rebuilt

    def error(self, frame: Array, rebuilt: Reconstruction) -> Grid:
        """For the newest frame. The papers sum absolute errors (CR-AE's equations 11 and 12)."""
        error = frame - rebuilt.frames[0, -1].float().cpu().numpy()
        if self.recipe.by_the_paper:
            return np.asarray(np.abs(error).sum(axis=0))
        squared = np.square(error).sum(axis=0)
        size = [length // self.recipe.cell_px for length in squared.shape[::-1]]
        return np.asarray(np.sqrt(cv2.resize(squared, size, interpolation=cv2.INTER_AREA)))

    def usual_error(self, windows: Windows) -> Grid:
        """Each place's error while something is there, so that far and near compare."""
        errors = (
            self.error(w[-1], self.rebuild(w))
            for w in map(windows.__getitem__, windows.evenly(_SCALE_WINDOWS))
        )
        sums = sum(np.stack((e**2, e**3)) for e in (box_mean(e, _REGION_CELLS) for e in errors))
        weight, total = (
            cv2.GaussianBlur(s, (0, 0), 3) + _SCALE_BORROWING * s.mean() for s in np.asarray(sums)
        )
        return np.asarray((total + 1e-9) / (weight + 1e-9), np.float32)


class NetworkStream:
    def __init__(self, trained: Trained) -> None:
        self._trained = trained
        network, steps = trained.network, trained.recipe.steps_in
        self._sliding = (
            SlidingCRAE(network, steps)
            if isinstance(network, CRAE)
            else SlidingMemoryAE(network, steps)
        )
        self._predicted: Reconstruction | None = None
        self._smoothed: dict[str, Grid] = {}
        self._time_s: float | None = None

    def push(self, observation: Observation) -> Maps | None:
        trained, recipe = self._trained, self._trained.recipe
        frame = trained.prepare(observation)
        tensor = torch.from_numpy(frame[None]).to(trained.device, memory_format=torch.channels_last)
        # Where the frame itself is the target, repeating the first one saves the warm-up.
        fills = self._time_s is None and not (recipe.predicts or recipe.by_the_paper)
        with torch.inference_mode(), precision(trained.device):
            for _ in range(recipe.steps_in if fills else 1):
                rebuilt = self._sliding.push(tensor)
        elapsed_s = observation.time_s - (self._time_s if self._time_s is not None else -math.inf)
        self._time_s = observation.time_s
        if recipe.predicts:
            rebuilt, self._predicted = self._predicted, rebuilt
        if rebuilt is None:
            return None
        error = trained.error(frame, rebuilt)
        if recipe.by_the_paper:
            return {"error": error}
        maps = {"error": error if trained.error_scale is None else error / trained.error_scale}
        if rebuilt.recalls and isinstance(trained.network, CRAE):
            mismatch = rebuilt.recalls[-1].mismatch[0].clamp(min=0).cpu().numpy()
            maps["addressing"] = cv2.resize(mismatch, error.shape[::-1])
        keep = math.exp(-elapsed_s / _FADE_S)
        for name, grid in maps.items():
            region = box_mean(grid, _REGION_CELLS)
            self._smoothed[name] = keep * self._smoothed.get(name, region) + (1 - keep) * region
        return dict(self._smoothed)
