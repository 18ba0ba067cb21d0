"""A transposed convolution as a plain one whose channels are shuffled into pixels.

The weights and results are the same. With a long stride and few output channels, PyTorch's own
takes several times as long on a CPU.
"""

from torch import Tensor, nn
from torch.nn.functional import conv2d, pad, pixel_shuffle


class SubpixelTranspose(nn.ConvTranspose2d):
    """For square kernels and strides, with no padding."""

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
