"""CR-AE: a convolutional encoder whose every level feeds its own attention ConvLSTM."""

from collections import deque
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import selu

from oddwatch.detectors.networks.layers import Level, Recall, Reconstruction, table_1, xavier

PAPER_LEVELS = table_1((128, 64, 64, 32))
ATTENTION_SCALE = 10.0


class CRAE(nn.Module):
    """The defaults are the paper's: five grey frames in, the same five out."""

    def __init__(
        self,
        levels: Sequence[Level] = PAPER_LEVELS,
        *,
        channels: int = 1,
        frames_out: int = 5,
        attention: bool = True,
        attends_as_a_whole: bool = False,
    ) -> None:
        super().__init__()
        self.channels, self.attention = channels, attention
        self.attends_as_a_whole = attends_as_a_whole
        widths = [level.width for level in levels]
        below = [channels, *widths[:-1]]
        self.encoder = nn.ModuleList(level.down(n) for level, n in zip(levels, below, strict=True))
        self.recurrent = nn.ModuleList(PeepholeConvLSTM(width) for width in widths)
        # Every level but the deepest also takes what was decoded from the level under it.
        joined = [*(2 * width for width in widths[:-1]), widths[-1]]
        outputs = [frames_out * channels, *widths[:-1]]
        self.decoder = nn.ModuleList(map(Level.up, levels, joined, outputs, strict=False))
        xavier(self)

    def forward(self, clip: Tensor) -> Reconstruction:
        """The plain computation. `clip` is (batch, time, channels, height, width)."""
        hiddens: list[list[Tensor]] = []
        for lstm, features in zip(self.recurrent, self.encode(clip.flatten(0, 1)), strict=True):
            steps = torch.unflatten(features, 0, clip.shape[:2]).unbind(1)
            hidden = cell = torch.zeros_like(steps[0])
            hiddens.append([])
            for x in steps:
                hidden, cell = lstm(x, hidden, cell)
                hiddens[-1].append(hidden)
        return self.decode(hiddens, clip.shape[-2:])

    def encode(self, frames: Tensor) -> list[Tensor]:
        """Equation 1: each level's features, for (batch, channels, height, width)."""
        features = []
        for convolution in self.encoder:
            frames = selu(convolution(frames))
            features.append(frames)
        return features

    def decode(self, hiddens: list[list[Tensor]], size: Sequence[int]) -> Reconstruction:
        """Equations 7 to 9, from each level's hidden state at each step."""
        states, attention = [], []
        for steps in hiddens:
            state, weights = attend(
                steps if self.attention else steps[-1:], as_a_whole=self.attends_as_a_whole
            )
            states.append(state)
            attention.append(weights)
        states, recalls = self.recall(states)
        sizes = [size, *(state.shape[-2:] for state in states[:-1])]
        decoded = states[-1]
        for level in reversed(range(len(states))):
            if level < len(states) - 1:
                decoded = torch.cat((states[level], selu(decoded)), dim=1)
            decoded = self.decoder[level](decoded, output_size=list(sizes[level]))
        return Reconstruction(torch.unflatten(decoded, 1, (-1, self.channels)), attention, recalls)

    def recall(self, states: list[Tensor]) -> tuple[list[Tensor], list[Recall]]:
        """Where the hybrid puts its memory."""
        return states, []


class SlidingCRAE:
    """The same result as `forward` on each window, at under half the work.

    A frame is encoded and convolved into gates once, not once for each window that holds it.
    All those windows then take their step as one batch, the youngest first.
    """

    def __init__(self, network: CRAE, steps: int) -> None:
        self._network, self._steps = network, steps
        self._lstms = [lstm for lstm in network.recurrent if isinstance(lstm, PeepholeConvLSTM)]
        self._hiddens: list[deque[Tensor]] = [deque(maxlen=steps) for _ in self._lstms]
        self._cells: dict[int, Tensor] = {}

    def push(self, frame: Tensor) -> Reconstruction | None:
        """`frame` is (1, channels, height, width). None until a window is full."""
        features = self._network.encode(frame)
        for level, (lstm, x, hiddens) in enumerate(
            zip(self._lstms, features, self._hiddens, strict=True)
        ):
            gates, cell = lstm.from_input(x), torch.zeros_like(x)
            if hiddens:
                going_on = slice(self._steps - 1)
                gates = torch.cat((gates, gates + lstm.from_hidden(hiddens[-1][going_on])))
                cell = torch.cat((cell, self._cells[level][going_on]))
            hidden, self._cells[level] = lstm.update(gates, cell)
            hiddens.append(hidden)
        if len(self._hiddens[0]) < self._steps:
            return None
        oldest = [[batch[age : age + 1] for age, batch in enumerate(h)] for h in self._hiddens]
        return self._network.decode(oldest, frame.shape[-2:])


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
        cell = torch.addcmul(r * cell, z, _tanh(candidate))
        return o * _tanh(cell), cell


def _tanh(x: Tensor) -> Tensor:
    """On a CPU, twice as quick as PyTorch's own."""
    return (2 * x).sigmoid() * 2 - 1 if x.is_cpu else x.tanh()


def attend(hiddens: list[Tensor], *, as_a_whole: bool = False) -> tuple[Tensor, Tensor]:
    """The states weighed by their likeness to the last one, and the mean weights (batch, time).

    Each position attends by itself. Summed over the whole map, as in equation 7, likeness grows
    with the map's size, so a crop and a frame disagree, and the last step takes all the weight.
    """
    steps = torch.stack(hiddens)  # (time, batch, width, height, width)
    likeness = (steps * hiddens[-1]).sum((2, 3, 4) if as_a_whole else 2, keepdim=True)
    weights = (likeness.float() / ATTENTION_SCALE).softmax(dim=0)
    return (steps * weights.to(steps.dtype)).sum(dim=0), weights.mean(dim=(2, 3, 4)).T
