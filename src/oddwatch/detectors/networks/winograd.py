"""A padded 3x3 convolution with a quarter of the multiplications: Winograd's F(4x4, 3x3).

PyTorch's CPU kernels do not use it, and the first ConvLSTM is nearly all of CR-AE's cost.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

_MIN_CHANNELS = 128  # with fewer, the transforms cost more than they save
_TILE, _PATCH = 4, 6
_INPUT = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
_KERNEL_24THS = ((6, 0, 0), (-4, -4, -4), (-4, 4, -4), (1, 2, 4), (1, -2, 4), (0, 0, 24))
_OUTPUT = ((1, 1, 1, 1, 1, 0), (0, 1, -1, 2, -2, 0), (0, 1, 1, 4, 4, 0), (0, 1, -1, 8, -8, 1))


def quickest(convolution: nn.Conv2d) -> Callable[[Tensor], Tensor]:
    """For scoring only: the weights are taken as they are now."""
    pays = convolution.weight.is_cpu and convolution.in_channels >= _MIN_CHANNELS
    return _Winograd(convolution) if pays else convolution


class _Winograd:
    def __init__(self, convolution: nn.Conv2d) -> None:
        self._input, kernel, self._output = (
            torch.kron(matrix, matrix)
            for matrix in (torch.tensor(rows).float() for rows in (_INPUT, _KERNEL_24THS, _OUTPUT))
        )
        weights = convolution.weight.detach().flatten(2)
        self._weights = torch.einsum("pk,oik->pio", kernel / 24**2, weights).contiguous()
        self._bias = convolution.bias

    def __call__(self, x: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        rows, columns = -(-height // _TILE), -(-width // _TILE)
        margins = (0, 0, 1, _TILE * columns + 1 - width, 1, _TILE * rows + 1 - height)
        patches = (
            pad(x.permute(0, 2, 3, 1), margins).unfold(1, _PATCH, _TILE).unfold(2, _PATCH, _TILE)
        )
        spectra = self._input @ patches.permute(4, 5, 0, 1, 2, 3).reshape(_PATCH**2, -1)
        products = torch.bmm(spectra.view(_PATCH**2, -1, channels), self._weights)
        tiles = (self._output @ products.flatten(1)).view(_TILE, _TILE, batch, rows, columns, -1)
        y = tiles.permute(2, 3, 0, 4, 1, 5).reshape(batch, _TILE * rows, _TILE * columns, -1)
        y = y[:, :height, :width]
        return (y if self._bias is None else y.add_(self._bias)).permute(0, 3, 1, 2)
