"""What the three autoencoders share: their geometry, and what they return."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from torch import Tensor, nn

from oddwatch.detectors.networks.subpixel import SubpixelTranspose


@dataclass(frozen=True)
class Level:
    width: int
    kernel: int
    stride: int
    padding: int = 0

    def down(self, channels: int) -> nn.Conv2d:
        return nn.Conv2d(channels, self.width, self.kernel, self.stride, self.padding)

    def up(self, channels: int, to: int) -> nn.ConvTranspose2d:
        kind = SubpixelTranspose if self.stride > 2 and not self.padding else nn.ConvTranspose2d
        return kind(channels, to, self.kernel, self.stride, self.padding)


def table_1(widths: Sequence[int]) -> tuple[Level, ...]:
    """Kernels that give CR-AE's Table 1 sizes, 227 > 55 > 27 > 13 > 13, or fit any side 16n + 3."""
    first, second, third, fourth = widths
    return Level(first, 11, 4), Level(second, 3, 2), Level(third, 3, 2), Level(fourth, 3, 1, 1)


@dataclass
class Recall:
    """One reading of a memory."""

    weights: Tensor  # (batch, height, width, slots), after shrinkage
    mismatch: Tensor  # (batch, height, width): one minus the cosine to the nearest slot


@dataclass
class Reconstruction:
    frames: Tensor  # (batch, time, channels, height, width)
    attention: list[Tensor] = field(default_factory=list)  # for each level, (batch, time)
    recalls: list[Recall] = field(default_factory=list)


def xavier(network: nn.Module) -> None:
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
            nn.init.xavier_uniform_(module.weight)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
