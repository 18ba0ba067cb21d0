"""The three networks as detectors, each with its presets."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np
import torch

from oddwatch.arrays import Pixels
from oddwatch.detectors.contract import Cue, Detector, Fitting, Observer, State, Stretch
from oddwatch.detectors.networks import crae, memae
from oddwatch.detectors.networks.crae import CRAE
from oddwatch.detectors.networks.edition_1 import Differences, Motion
from oddwatch.detectors.networks.explain import draw_workings
from oddwatch.detectors.networks.hybrid import MemoryCRAE
from oddwatch.detectors.networks.inputs import GreyLevels
from oddwatch.detectors.networks.layers import Level, table_1
from oddwatch.detectors.networks.memae import MemoryAE
from oddwatch.detectors.networks.places import CHANNELS, Places
from oddwatch.detectors.networks.recipe import Recipe, choose_device
from oddwatch.detectors.networks.scoring import Trained
from oddwatch.detectors.networks.training import Budget, TrainingError, train
from oddwatch.detectors.networks.windows import Windows
from oddwatch.detectors.scene.detector import Scene
from oddwatch.errors import FootageError, UsageError
from oddwatch.video.frames import FrameSpec

_WEIGHTS = "network."
_TUNING_STEPS, _TUNING_MINUTES, _TUNING_RATE = 20, 0.1, 0.05
_MAX_MEMORY_SIZE, _MAX_BATCH = 100_000, 1024
_MIN_CROP = 35  # the least that Table 1's strides leave something of
_DEFAULT_MINUTES = 4.0  # a cap, for slow machines; the steps normally run out first


@dataclass(frozen=True)
class Network(Detector):
    preset: Literal["default", "paper"] = "default"
    steps: int | None = None
    minutes: float | None = None
    learning_rate: float | None = None
    batch: int | None = None
    crop: int | None = None
    seed: int = 0
    edition: Literal[1, 2] = 2  # of the presets; 1 is for models from release 0.1
    device: str = field(default="auto", compare=False)

    history_s: ClassVar[float] = Scene.history_s  # that of its planes
    prefers_gpu: ClassVar[bool] = True
    earlier_settings: ClassVar[Mapping[str, object]] = {"edition": 1}
    recipes: ClassVar[Mapping[str, Recipe]]

    def __post_init__(self) -> None:
        if self.preset not in self.recipes:
            raise UsageError("The hybrid is in neither paper, so it has no paper preset.")
        for name in ("steps", "minutes", "learning_rate", "batch"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"{name} must be above 0, not {value}.")
        if not 0 <= getattr(self, "memory_size", 0) <= _MAX_MEMORY_SIZE or self.seed < 0:
            raise UsageError(
                f"memory_size must be from 0 to {_MAX_MEMORY_SIZE}, and seed 0 or more."
            )
        if (self.batch or 0) > _MAX_BATCH or (self.crop is not None and self.crop < _MIN_CROP):
            raise UsageError(f"batch must be at most {_MAX_BATCH}, and crop at least {_MIN_CROP}.")
        choose_device(self.device)

    @abstractmethod
    def build(self) -> CRAE | MemoryAE:
        """The plain, untrained nn.Module."""

    @property
    def is_on_gpu(self) -> bool:
        return choose_device(self.device).type != "cpu"

    @property
    def recipe(self) -> Recipe:
        recipe = self.recipes[
            "first" if (self.edition, self.preset) == (1, "default") else self.preset
        ]
        return replace(
            recipe,
            learning_rate=self.learning_rate or recipe.learning_rate,
            batch=self.batch or recipe.batch,
            crop=self.crop or recipe.crop,
        )

    @property
    def cues(self) -> Mapping[str, Cue]:
        return self.recipe.input.cues

    def frame_spec(self, aspect: float) -> FrameSpec:
        return self.recipe.input.frame_spec(aspect)

    def observer(self) -> Observer:
        return self.recipe.input.observer()

    def fit(self, stretches: Sequence[Stretch], fitting: Fitting) -> State:
        recipe, device, earlier = self.recipe, choose_device(self.device), fitting.start_from or {}
        if max(map(len, stretches)) < recipe.window:
            raise FootageError(
                f"This network needs over {recipe.window} consecutive frames to learn from."
            )
        sums = recipe.input.fit(stretches)
        state = earlier | {name: array + earlier.get(name, 0) for name, array in sums.items()}
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            network = self._loaded(earlier) if earlier else self.build()
        prepare = recipe.input.preparer(state)
        checked = () if recipe.by_the_paper else fitting.held_out
        windows, held_out = (
            Windows(part, prepare, recipe, device) for part in (stretches, checked)
        )
        reached = train(
            network, recipe, windows, held_out,
            budget=self._budget(), seed=self.seed, device=device, fitting=fitting,
        )  # fmt: skip
        state |= {_WEIGHTS + n: t.cpu().numpy() for n, t in network.state_dict().items()}
        return state | {"training": np.array([reached.step], np.int64)}

    def tune(self, state: State, stretches: Sequence[Stretch]) -> State:
        """A few small steps, so that what was learned before is not forgotten."""
        rate = _TUNING_RATE * self.recipe.learning_rate
        tuner = replace(self, steps=_TUNING_STEPS, minutes=_TUNING_MINUTES, learning_rate=rate)
        with suppress(FootageError, TrainingError):  # the next footage may do better
            return tuner.fit(stretches, Fitting(start_from=state)) | {"training": state["training"]}
        return state

    def scorer(self, state: State) -> Trained:
        device, recipe = choose_device(self.device), self.recipe
        network = self._loaded(state).eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return Trained(network, recipe, state, recipe.input.preparer(state), device)

    def training_steps(self, state: State) -> int:
        return int(state["training"][0])

    def explain(self, state: State, stretch: Stretch) -> Pixels | None:
        trained, window = self.scorer(state), stretch[-self.recipe.window :]
        if len(window) < self.recipe.window:
            return None
        return draw_workings(trained, np.stack([trained.prepare(seen) for seen in window]))

    def _loaded(self, state: State) -> CRAE | MemoryAE:
        network = self.build()
        names = network.state_dict()
        network.load_state_dict({name: torch.tensor(state[_WEIGHTS + name]) for name in names})
        return network

    def _budget(self) -> Budget:
        if self.steps or self.minutes:
            return Budget(self.steps or math.inf, 60 * (self.minutes or math.inf))
        minutes = math.inf if self.preset == "paper" else _DEFAULT_MINUTES
        return Budget(self.recipe.training_steps, 60 * minutes)


def _small(*levels: tuple[int, int]) -> tuple[Level, ...]:
    """Each level's width and stride."""
    return tuple(Level(width, 3, stride, 1) for width, stride in levels)


_ON_PLACES = Recipe(Places(), (), 5, 500, 16, 3e-3, channels=CHANNELS, crop=24)


@dataclass(frozen=True)
class Crae(Network):
    attention: bool = True

    recipes: ClassVar[Mapping[str, Recipe]] = {
        "default": replace(_ON_PLACES, levels=_small((16, 2), (16, 2), (16, 2), (8, 1))),
        "paper": Recipe(
            GreyLevels(), crae.PAPER_LEVELS, 5, 4000, 8, 1e-4, by_the_paper=True, decay_epochs=100
        ),
        "first": Recipe(
            Differences(), table_1((16, 16, 16, 8)), 3, 600, 16, 3e-3, crop=51, predicts=True
        ),
    }

    def build(self) -> CRAE:
        recipe = self.recipe
        return CRAE(
            recipe.levels, channels=recipe.channels,
            frames_out=recipe.steps_in if recipe.by_the_paper else 1,
            attention=self.attention, attends_as_a_whole=self.edition == 1,
        )  # fmt: skip


@dataclass(frozen=True)
class Memae(Network):
    memory_size: int = 1000

    recipes: ClassVar[Mapping[str, Recipe]] = {
        "default": replace(_ON_PLACES, levels=_small((32, 2), (48, 2), (48, 1), (64, 1))),
        "paper": Recipe(GreyLevels(), memae.PAPER_LEVELS, 5, 1000, 128, 1e-4, by_the_paper=True),
        "first": Recipe(Differences(), table_1((16, 32, 32, 64)), 3, 600, 16, 3e-3, crop=67),
    }

    def build(self) -> MemoryAE:
        recipe = self.recipe
        return MemoryAE(
            recipe.levels, frames=recipe.steps_in, channels=recipe.channels,
            frames_out=1 if recipe.channels > 1 else None, slots=self.memory_size,
        )  # fmt: skip


@dataclass(frozen=True)
class Hybrid(Network):
    memory_size: int = 100
    attention: bool = True

    recipes: ClassVar[Mapping[str, Recipe]] = {
        "default": replace(_ON_PLACES, levels=_small((16, 2), (24, 2))),
        "first": Recipe(Motion(), _small((12, 2), (24, 2)), 3, 400, 16, 3e-3, channels=4, crop=20),
    }

    def build(self) -> MemoryCRAE:
        return MemoryCRAE(
            self.recipe.levels, channels=self.recipe.channels, slots=self.memory_size,
            attention=self.attention, attends_as_a_whole=self.edition == 1,
        )  # fmt: skip
