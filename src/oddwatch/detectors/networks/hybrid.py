"""The future work that both papers name: the memory inside the recurrent autoencoder."""

from collections.abc import Sequence

from torch import Tensor, nn

from oddwatch.detectors.networks.crae import CRAE
from oddwatch.detectors.networks.layers import Level, Recall
from oddwatch.detectors.networks.memory import Memory


class MemoryCRAE(CRAE):
    """Every level passes through a memory, so no skip connection can copy the input."""

    def __init__(
        self,
        levels: Sequence[Level],
        *,
        channels: int,
        slots: int = 100,
        attention: bool = True,
        attends_as_a_whole: bool = False,
    ) -> None:
        super().__init__(
            levels,
            channels=channels,
            frames_out=1,
            attention=attention,
            attends_as_a_whole=attends_as_a_whole,
        )
        self.memories = nn.ModuleList(Memory(slots, level.width) for level in levels if slots)

    def recall(self, states: list[Tensor]) -> tuple[list[Tensor], list[Recall]]:
        if not self.memories:
            return states, []
        readings = [memory(state) for memory, state in zip(self.memories, states, strict=True)]
        return [state for state, _ in readings], [recall for _, recall in readings]
