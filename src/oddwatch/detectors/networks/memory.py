"""Memory AE's memory: cosine addressing, hard shrinkage and the entropy of the weights."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, threshold

from oddwatch.detectors.networks.layers import Recall

ENTROPY_WEIGHT = 0.0002
# A cosine lies in -1..1, so without a temperature no weight can exceed about 2.7 / slots, and
# shrinkage either removes all of them or leaves half.
TEMPERATURE = 0.1
_JUST_UNDER = 0.99999


class Memory(nn.Module):
    def __init__(
        self, slots: int = 1000, width: int = 64, temperature: float = TEMPERATURE
    ) -> None:
        super().__init__()
        self.temperature = temperature
        self.slots = nn.Parameter(torch.empty(slots, width).uniform_(-1, 1) * width**-0.5)

    def forward(self, code: Tensor) -> tuple[Tensor, Recall]:
        """Each position of `code` (batch, width, height, width) is rebuilt from the slots."""
        queries = normalize(code.permute(0, 2, 3, 1), dim=-1)
        cosines = (queries @ normalize(self.slots, dim=-1).T).float()
        weights = (cosines / self.temperature).softmax(dim=-1)
        # The strongest weight is at least the mean, so no row can become all zeros.
        weights = threshold(weights, _JUST_UNDER / len(self.slots), 0.0)
        weights = weights / weights.sum(dim=-1, keepdim=True)
        recalled = (weights @ self.slots).permute(0, 3, 1, 2)
        return recalled, Recall(weights, 1 - cosines.amax(dim=-1))


def entropy(weights: Tensor) -> Tensor:
    """Of each set of addressing weights."""
    return -(weights * (weights + 1e-12).log()).sum(dim=-1)


def distinct_patterns(weights: Tensor) -> float:
    """How many different things the addressing tells apart; 1 when the memory has collapsed.

    The exponential of the mutual information between query and slot, so it catches both ways of
    collapsing: every query reading one slot, and every query reading the same blend.
    """
    rows = weights.flatten(0, -2)
    return float((entropy(rows.mean(dim=0)) - entropy(rows).mean()).exp())
