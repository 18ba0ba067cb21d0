"""Memory AE: an autoencoder that may rebuild its input only from remembered normal patterns."""

from collections import deque
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from oddwatch.detectors.networks.layers import Level, Reconstruction, table_1, xavier
from oddwatch.detectors.networks.memory import Memory

PAPER_LEVELS = table_1((128, 64, 64, 64))


class MemoryAE(nn.Module):
    """The defaults are the paper's. With `slots=0` it is a plain autoencoder."""

    def __init__(
        self, levels: Sequence[Level] = PAPER_LEVELS, *, frames: int = 5, slots: int = 1000
    ) -> None:
        super().__init__()
        encoder: list[nn.Module] = []
        decoder: list[nn.Module] = []
        for level, below in zip(levels, [frames, *(level.width for level in levels)], strict=False):
            encoder += [level.down(below), nn.BatchNorm2d(level.width), nn.ReLU()]
            finish = [nn.BatchNorm2d(below), nn.ReLU()] if decoder else []
            decoder = [level.up(level.width, below), *finish, *decoder]
        self.encoder, self.decoder = nn.Sequential(*encoder), nn.Sequential(*decoder)
        self.memory = Memory(slots, levels[-1].width) if slots else None
        xavier(self)

    def forward(self, clip: Tensor) -> Reconstruction:
        """`clip` is (batch, time, 1, height, width); its frames become channels."""
        code, recalls = self.encoder(clip.flatten(1, 2)), []
        if self.memory is not None:
            code, recall = self.memory(code)
            recalls.append(recall)
        return Reconstruction(self.decoder(code).unsqueeze(2), recalls=recalls)


class SlidingMemoryAE:
    """Its first layer mixes the frames, so overlapping windows have no encoding to share."""

    def __init__(self, network: MemoryAE, steps: int) -> None:
        self._network = network
        self._frames: deque[Tensor] = deque(maxlen=steps)

    def push(self, frame: Tensor) -> Reconstruction | None:
        self._frames.append(frame)
        if len(self._frames) != self._frames.maxlen:
            return None
        rebuilt: Reconstruction = self._network(torch.stack(tuple(self._frames), dim=1))
        return rebuilt
