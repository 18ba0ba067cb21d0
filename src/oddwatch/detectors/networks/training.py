"""The one training loop."""

import math
import time
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from oddwatch.detectors.contract import Fitting
from oddwatch.detectors.networks.checkpoint import Checkpoint, TrainingState
from oddwatch.detectors.networks.layers import Reconstruction
from oddwatch.detectors.networks.memory import ENTROPY_WEIGHT, distinct_patterns, entropy
from oddwatch.detectors.networks.recipe import Recipe, precision
from oddwatch.detectors.networks.windows import Windows
from oddwatch.errors import OddwatchError
from oddwatch.progress import Progress

_CHECK_EVERY_STEPS = 50
_PATIENCE_CHECKS = 6
_SAVE_EVERY_S = 20.0
_HELD_OUT_WINDOWS = 96
_DIVERGED_MULTIPLE = 1000.0  # of the first loss
_MIN_PATTERNS = 1.02


class TrainingError(OddwatchError):
    """Training went wrong in a way that more of it would not mend."""


@dataclass(frozen=True)
class Budget:
    """Training ends when either is spent."""

    steps: float
    seconds: float

    def spent(self, reached: TrainingState) -> float:
        return max(reached.step / self.steps, reached.elapsed_s / self.seconds)


def train(
    network: nn.Module,
    recipe: Recipe,
    windows: Windows,
    held_out: Windows,
    *,
    budget: Budget,
    seed: int,
    device: torch.device,
    fitting: Fitting,
) -> TrainingState:
    optimiser = torch.optim.Adam(network.to(device).parameters(), recipe.learning_rate)
    checkpoint = Checkpoint(fitting.checkpoints, network, optimiser)
    reached = checkpoint.resume()
    stops_early = len(held_out) > 0 and not recipe.by_the_paper
    checked = _batch(held_out, recipe, _HELD_OUT_WINDOWS, seed) if stops_early else None
    began_s = time.monotonic() - reached.elapsed_s
    saved_s = reached.elapsed_s
    try:
        while (spent := budget.spent(reached)) < 1 and reached.stale_checks < _PATIENCE_CHECKS:
            for group in optimiser.param_groups:
                group["lr"] = _learning_rate(
                    recipe, spent, reached.step * recipe.batch / len(windows)
                )
            # Seeding each step by its number makes a resumed run the same as an unbroken one.
            shown, batch = _batch(windows, recipe, recipe.batch, (seed, reached.step))
            loss, rebuilt = _loss(network.train(), recipe, shown, batch)
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            reached.step, reached.elapsed_s = reached.step + 1, time.monotonic() - began_s
            reached.first_loss = reached.first_loss or loss.item()
            _check_not_diverged(loss.item(), reached)
            if reached.step % _CHECK_EVERY_STEPS == 0 or budget.spent(reached) >= 1:
                _check_memory(rebuilt, batch, reached)
                if checked is not None:
                    with torch.no_grad():
                        checkpoint.note_loss(_loss(network.eval(), recipe, *checked)[0].item())
            if reached.elapsed_s - saved_s > _SAVE_EVERY_S:
                saved_s = reached.elapsed_s
                checkpoint.save()
            note = f"step {reached.step}, loss {loss.item():.4g}"
            fitting.on_progress(Progress("Training", min(budget.spent(reached), 1), 1, "", note))
    except KeyboardInterrupt:
        checkpoint.save()
        raise
    except TrainingError:
        checkpoint.discard()
        raise
    checkpoint.keep_best()
    return reached


def _batch(
    windows: Windows, recipe: Recipe, size: int, seed: int | tuple[int, int]
) -> tuple[Tensor, Tensor]:
    """What the network is shown, and what it should rebuild."""
    random = np.random.default_rng(seed)
    batch = windows.batch(size, random)
    return recipe.input.spoiled(batch, random), batch


def _loss(
    network: nn.Module, recipe: Recipe, shown: Tensor, windows: Tensor
) -> tuple[Tensor, Reconstruction]:
    """CR-AE's equation 10, plus Memory AE's entropy term; both over the pixel count."""
    with precision(windows.device):
        rebuilt: Reconstruction = network(shown[:, : recipe.steps_in])
    target = windows[:, -rebuilt.frames.shape[1] :]
    loss = (rebuilt.frames.float() - target).square().mean()
    for recall in rebuilt.recalls:
        loss = loss + ENTROPY_WEIGHT * entropy(recall.weights).sum() / target.numel()
    return loss, rebuilt


def _learning_rate(recipe: Recipe, spent: float, epochs: float) -> float:
    if recipe.by_the_paper:
        return recipe.learning_rate * math.pow(0.9, epochs // (recipe.decay_epochs or math.inf))
    return recipe.learning_rate * (0.03 + 0.97 * math.cos(spent * math.pi / 2) ** 2)


def _check_not_diverged(loss: float, reached: TrainingState) -> None:
    if not loss <= _DIVERGED_MULTIPLE * max(reached.first_loss, 0.01):
        raise TrainingError(
            f"Training diverged at step {reached.step}: the loss went from "
            f"{reached.first_loss:.3g} to {loss:.3g}. Try --set learning_rate= with a lower value."
        )


def _check_memory(rebuilt: Reconstruction, batch: Tensor, reached: TrainingState) -> None:
    if not rebuilt.recalls or batch.std() < 0.02:  # with nothing in view, one pattern is enough
        return
    if (
        max(distinct_patterns(recall.weights.detach()) for recall in rebuilt.recalls)
        < _MIN_PATTERNS
    ):
        raise TrainingError(
            f"The memory collapsed by step {reached.step}: every input recalls the same thing. "
            "Try a larger --set memory_size=, another --seed, or busier footage."
        )
