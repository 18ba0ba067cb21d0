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
        self,
        levels: Sequence[Level] = PAPER_LEVELS,
        *,
        frames: int = 5,
        channels: int = 1,
        frames_out: int | None = None,
        slots: int = 1000,
    ) -> None:
        super().__init__()
        self.channels = channels
        encoder: list[nn.Module] = []
        decoder: list[nn.Module] = []
        widths = [frames * channels, *(level.width for level in levels)]
        for level, below in zip(levels, widths, strict=False):
            encoder += [level.down(below), nn.BatchNorm2d(level.width), nn.ReLU()]
            finish = [nn.BatchNorm2d(below), nn.ReLU()] if decoder else []
            decoder = [
                level.up(level.width, below if decoder else (frames_out or frames) * channels),
                *finish,
                *decoder,
            ]
        self.encoder, self.decoder = nn.Sequential(*encoder), nn.Sequential(*decoder)
        self.memory = Memory(slots, levels[-1].width) if slots else None
        xavier(self)

    def forward(self, clip: Tensor) -> Reconstruction:
        """`clip` is (batch, time, channels, height, width); its frames become channels."""
        code, sizes, recalls = clip.flatten(1, 2), [], []
        for layer in self.encoder:
            sizes += [list(code.shape[-2:])] * isinstance(layer, nn.Conv2d)
            code = layer(code)
        if self.memory is not None:
            code, recall = self.memory(code)
            recalls.append(recall)
        for layer in self.decoder:
            is_transposed = isinstance(layer, nn.ConvTranspose2d)
            code = layer(code, sizes.pop()) if is_transposed else layer(code)
        return Reconstruction(torch.unflatten(code, 1, (-1, self.channels)), recalls=recalls)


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
