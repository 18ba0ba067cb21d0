"""What the three autoencoders share: their geometry, and what they return."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from torch import Tensor, nn
from torch.nn.functional import conv2d, pad, pixel_shuffle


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


class SubpixelTranspose(nn.ConvTranspose2d):
    """The same weights and results from a plain convolution, several times quicker on a CPU.

    For square kernels and long strides, with no padding.
    """

    def forward(self, input: Tensor, output_size: list[int] | None = None) -> Tensor:
        stride, kernel = self.stride[0], self.kernel_size[0]
        taps = -(-kernel // stride)
        # Pixel (stride * i + phase) sums input (i - tap) times weight (stride * tap + phase).
        weight = pad(self.weight, (0, stride * taps - kernel) * 2)
        weight = weight.reshape(*weight.shape[:2], taps, stride, taps, stride).flip(2, 4)
        weight = weight.permute(1, 3, 5, 0, 2, 4).flatten(0, 2)  # (out x phases, in, taps, taps)
        whole = pixel_shuffle(conv2d(input, weight, padding=taps - 1), stride)
        height, width = output_size or [(side - 1) * stride + kernel for side in input.shape[-2:]]
        fitted = pad(whole, (0, width - whole.shape[-1], 0, height - whole.shape[-2]))
        return fitted if self.bias is None else fitted + self.bias[:, None, None]
