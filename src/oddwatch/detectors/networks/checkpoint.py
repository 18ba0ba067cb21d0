"""Where training stands, kept on disk so that Ctrl-C or a crash loses at most seconds."""

import copy
from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from oddwatch.files import write_atomically


@dataclass
class TrainingState:
    step: int = 0
    elapsed_s: float = 0.0
    first_loss: float = 0.0
    best_loss: float | None = None  # on held-out footage
    stale_checks: int = 0


class Checkpoint:
    def __init__(
        self, folder: Path | None, network: nn.Module, optimiser: torch.optim.Optimizer
    ) -> None:
        self._path = folder / "training.safetensors" if folder else None
        self._network, self._optimiser = network, optimiser
        self._standing = TrainingState()
        self._best: dict[str, Tensor] = {}

    def resume(self) -> TrainingState:
        if self._path and self._path.exists():
            with safetensors.safe_open(self._path, "pt") as file:
                self._standing = msgspec.json.decode(file.metadata()["reached"], type=TrainingState)
            groups: dict[str, dict[str, Tensor]] = {}
            for key, tensor in safetensors.torch.load(self._path.read_bytes()).items():
                group, _, name = key.partition("/")
                groups.setdefault(group, {})[name] = tensor
            self._network.load_state_dict(groups.pop("now"))
            self._best = groups.pop("best", {})
            moments = {int(number): state for number, state in groups.items()}
            self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": moments})
        return self._standing

    def save(self) -> None:
        if self._path:
            groups = {
                "now": self._network.state_dict(),
                "best": self._best,
                **self._optimiser.state_dict()["state"],
            }
            tensors = {
                f"{g}/{n}": t.contiguous() for g, part in groups.items() for n, t in part.items()
            }
            metadata = {"reached": msgspec.json.encode(self._standing).decode()}
            write_atomically(self._path, safetensors.torch.save(tensors, metadata))

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)

    def note_loss(self, held_out_loss: float) -> None:
        reached = self._standing
        reached.stale_checks += 1
        if reached.best_loss is None or held_out_loss < reached.best_loss:
            reached.best_loss, reached.stale_checks = held_out_loss, 0
            self._best = copy.deepcopy(self._network.state_dict())

    def keep_best(self) -> None:
        if self._best:
            self._network.load_state_dict(self._best)
