"""CR-AE's peephole ConvLSTM (equations 2 to 6) and temporal attention (7 and 8)."""

import torch
from torch import Tensor, nn

ATTENTION_SCALE = 10.0


class PeepholeConvLSTM(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        # Output channels are the input gate z, the forget gate r, the candidate, the output gate o.
        self.from_input = nn.Conv2d(width, 4 * width, 3, padding=1)
        self.from_hidden = nn.Conv2d(width, 4 * width, 3, padding=1, bias=False)
        self.peepholes = nn.Parameter(torch.zeros(3, width, 1, 1))  # z, r, o; one for each channel

    def forward(self, x: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """All (batch, width, height, width)."""
        return self.update(self.from_input(x) + self.from_hidden(hidden), cell)

    def update(self, gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """The next hidden state and cell, from the summed convolutions."""
        z, r, candidate, o = gates.chunk(4, dim=1)
        z = torch.addcmul(z, self.peepholes[0], cell).sigmoid()
        r = torch.addcmul(r, self.peepholes[1], cell).sigmoid()
        o = torch.addcmul(o, self.peepholes[2], cell).sigmoid()  # the previous cell, as in eq. 5
        cell = torch.addcmul(r * cell, z, candidate.tanh())
        return o * cell.tanh(), cell


def attend(hiddens: list[Tensor]) -> tuple[Tensor, Tensor]:
    """The states weighed by their likeness to the last one, and the weights (batch, time)."""
    likeness = torch.stack([(hidden * hiddens[-1]).sum((1, 2, 3)) for hidden in hiddens], dim=1)
    weights = (likeness.float() / ATTENTION_SCALE).softmax(dim=1)
    attended = hiddens[0] * weights[:, 0, None, None, None]
    for step, hidden in enumerate(hiddens[1:], 1):
        attended = torch.addcmul(attended, hidden, weights[:, step, None, None, None])
    return attended, weights
