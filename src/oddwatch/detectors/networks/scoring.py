"""From a network's reconstructions to heat maps."""

import math
from dataclasses import dataclass

import torch

from oddwatch.arrays import Array, Grid
from oddwatch.detectors.contract import Maps, Observation, State
from oddwatch.detectors.networks.crae import CRAE, SlidingCRAE
from oddwatch.detectors.networks.inputs import Prepare
from oddwatch.detectors.networks.layers import Reconstruction
from oddwatch.detectors.networks.memae import MemoryAE, SlidingMemoryAE
from oddwatch.detectors.networks.recipe import Recipe, precision


@dataclass(frozen=True)
class Trained:
    """A network ready to score. Calling it gives a stream."""

    network: CRAE | MemoryAE
    recipe: Recipe
    state: State
    prepare: Prepare
    device: torch.device

    def __call__(self) -> NetworkStream:
        return NetworkStream(self)

    def rebuild(self, window: Array) -> Reconstruction:
        """The plain computation, on one (time, channels, height, width) window."""
        clip = torch.from_numpy(window[None, : self.recipe.steps_in]).to(self.device)
        with torch.inference_mode(), precision(self.device):
            rebuilt: Reconstruction = self.network(clip)
        return rebuilt

    def maps(self, frame: Array, rebuilt: Reconstruction) -> Maps:
        error = frame - rebuilt.frames[0, -1].float().cpu().numpy()
        return self.recipe.input.maps(error, rebuilt, self.state)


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
        self._latest: Maps | None = None
        self._smoothed: dict[str, Grid] = {}
        self._time_s = -math.inf
        self._frames = self._empty_frames = 0

    def push(self, observation: Observation) -> Maps | None:
        frame, recipe = self._trained.prepare(observation), self._trained.recipe
        self._empty_frames = 0 if frame.any() else self._empty_frames + 1
        if self._empty_frames <= recipe.window:  # one empty window is like any other
            self._latest = self._maps(frame)
        elapsed_s, self._time_s = observation.time_s - self._time_s, observation.time_s
        if self._latest is None or not recipe.input.fades_s:
            return self._latest
        self._frames += 1  # at the start there is no past, and the first frames count for more
        for name, grid in self._latest.items():
            keep = min(math.exp(-elapsed_s / recipe.input.fades_s[name]), 1 - 1 / self._frames)
            self._smoothed[name] = keep * self._smoothed.get(name, grid) + (1 - keep) * grid
        return dict(self._smoothed)

    def _maps(self, frame: Array) -> Maps | None:
        trained, recipe = self._trained, self._trained.recipe
        tensor = torch.from_numpy(frame[None]).to(trained.device, memory_format=torch.channels_last)
        # Where the frame itself is the target, repeating the first one saves the warm-up.
        fills = self._time_s == -math.inf and not (recipe.predicts or recipe.by_the_paper)
        with torch.inference_mode(), precision(trained.device):
            for _ in range(recipe.steps_in if fills else 1):
                rebuilt = self._sliding.push(tensor)
        if recipe.predicts:
            rebuilt, self._predicted = self._predicted, rebuilt
        return None if rebuilt is None else trained.maps(frame, rebuilt)
