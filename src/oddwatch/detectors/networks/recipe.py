"""Everything in which one network or preset differs from another, as data."""

from dataclasses import dataclass

import torch

from oddwatch.detectors.networks.inputs import Input
from oddwatch.detectors.networks.layers import Level
from oddwatch.errors import UsageError


@dataclass(frozen=True)
class Recipe:
    input: Input
    levels: tuple[Level, ...]
    steps_in: int  # frames that the network sees
    training_steps: int
    batch: int
    learning_rate: float
    channels: int = 1
    crop: int | None = None  # train on squares of this side
    predicts: bool = False  # the target is the frame after the input, not the input
    by_the_paper: bool = False  # a fixed schedule on any windows, and all of them rebuilt
    decay_epochs: int | None = None  # the learning rate falls by a tenth after this many

    @property
    def window(self) -> int:
        return self.steps_in + self.predicts


def choose_device(name: str) -> torch.device:
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        name = next(kind for kind, is_there in available.items() if is_there)
    if not available.get(name.partition(":")[0]):
        usable = ", ".join(kind for kind, is_there in available.items() if is_there)
        raise UsageError(f"The device {name!r} is not available. Choose auto or {usable}.")
    return torch.device(name)


def precision(device: torch.device) -> torch.autocast:
    """bfloat16 where it is quick. It needs no loss scaling, unlike float16."""
    pays = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast("cuda" if pays else "cpu", torch.bfloat16, enabled=pays)
