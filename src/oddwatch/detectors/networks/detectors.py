"""The three networks as detectors, each with its presets."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np
import torch

from oddwatch.arrays import Pixels
from oddwatch.detectors.contract import Cue, Detector, Fitting, Observer, State, Stretch
from oddwatch.detectors.networks import inputs
from oddwatch.detectors.networks.crae import CRAE
from oddwatch.detectors.networks.explain import draw_workings
from oddwatch.detectors.networks.hybrid import MemoryCRAE
from oddwatch.detectors.networks.layers import table_1
from oddwatch.detectors.networks.memae import MemoryAE
from oddwatch.detectors.networks.recipe import Recipe, choose_device
from oddwatch.detectors.networks.scoring import Trained
from oddwatch.detectors.networks.training import Budget, train
from oddwatch.detectors.networks.windows import Windows
from oddwatch.errors import FootageError, UsageError
from oddwatch.features import planes
from oddwatch.features.observer import PlanesObserver
from oddwatch.video.frames import FrameSpec, size_for

_WEIGHTS = "network."
_REASON = "Unlike anything that the network learned to rebuild"
_MAX_MEMORY_SIZE = 100_000
_DEFAULT_MINUTES = 4.0  # a cap, for slow machines; the steps normally run out first


@dataclass(frozen=True)
class Network(Detector):
    preset: Literal["default", "paper"] = "default"
    steps: int | None = None
    minutes: float | None = None
    learning_rate: float | None = None
    seed: int = 0
    device: str = field(default="auto", compare=False)

    prefers_gpu: ClassVar[bool] = True
    recipes: ClassVar[Mapping[str, Recipe]]

    def __post_init__(self) -> None:
        if self.preset not in self.recipes:
            raise UsageError("The hybrid is in neither paper, so it has no paper preset.")
        for name in ("steps", "minutes", "learning_rate"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"{name} must be above 0, not {value}.")
        if not 0 <= getattr(self, "memory_size", 0) <= _MAX_MEMORY_SIZE or self.seed < 0:
            raise UsageError(
                f"memory_size must be from 0 to {_MAX_MEMORY_SIZE}, and seed 0 or more."
            )
        choose_device(self.device)

    @abstractmethod
    def build(self) -> CRAE | MemoryAE:
        """The plain, untrained nn.Module."""

    @property
    def is_on_gpu(self) -> bool:
        return choose_device(self.device).type != "cpu"

    @property
    def recipe(self) -> Recipe:
        recipe = self.recipes[self.preset]
        return replace(recipe, learning_rate=self.learning_rate or recipe.learning_rate)

    @property
    def cues(self) -> Mapping[str, Cue]:
        return {"error": Cue(_REASON, pooling="mean" if self.preset == "paper" else "max")}

    def frame_spec(self, aspect: float) -> FrameSpec:
        if self.preset == "paper":
            return FrameSpec(227, 227)
        width, height = size_for(aspect, 288 * 192, 16)
        return FrameSpec(width + 3, height + 3, planes.RATE_HZ)

    def observer(self) -> Observer:
        return super().observer() if self.preset == "paper" else inputs.ChangeObserver()

    def fit(self, stretches: Sequence[Stretch], fitting: Fitting) -> State:
        state = self._fit_input(stretches, fitting.start_from)
        recipe, prepare = self.recipe, self._input(state)
        windows = Windows(stretches, prepare, recipe)
        if not windows:
            raise FootageError(
                f"This network needs over {recipe.window} consecutive frames to learn from."
            )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            network = self._loaded(fitting.start_from) if fitting.start_from else self.build()
        device, held_out = choose_device(self.device), Windows(fitting.held_out, prepare, recipe)
        reached = train(
            network, recipe, windows, held_out,
            budget=self._budget(), seed=self.seed, device=device, fitting=fitting,
        )  # fmt: skip
        state |= {_WEIGHTS + n: t.cpu().numpy() for n, t in network.state_dict().items()}
        state["training"] = np.array([reached.step], np.int64)
        if self._scales_error:
            state["error_scale"] = self.scorer(state).usual_error(windows)
        return state

    def scorer(self, state: State) -> Trained:
        device = choose_device(self.device)
        network = self._loaded(state).eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return Trained(network, self.recipe, self._input(state), device, state.get("error_scale"))

    def training_steps(self, state: State) -> int:
        return int(state["training"][0])

    def explain(self, state: State, stretch: Stretch) -> Pixels | None:
        trained = self.scorer(state)
        windows = Windows([stretch], trained.prepare, self.recipe)
        return draw_workings(trained, windows[len(windows) - 1]) if windows else None

    @property
    def _scales_error(self) -> bool:
        return self.preset != "paper"

    def _fit_input(self, stretches: Sequence[Stretch], earlier: State | None) -> State:
        return {}

    def _input(self, state: State) -> inputs.Input:
        return inputs.grey_levels if self.preset == "paper" else inputs.changes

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


@dataclass(frozen=True)
class Crae(Network):
    attention: bool = True

    recipes: ClassVar[Mapping[str, Recipe]] = {
        "default": Recipe(3, 600, 16, 3e-3, crop=51, predicts=True),
        "paper": Recipe(5, 20_000, 4, 1e-4, by_the_paper=True, decay_epochs=100),
    }

    def build(self) -> CRAE:
        if self.preset == "paper":
            return CRAE(attention=self.attention)
        return CRAE(table_1((16, 16, 16, 8)), frames_out=1, attention=self.attention)


@dataclass(frozen=True)
class Memae(Network):
    memory_size: int = 1000

    recipes: ClassVar[Mapping[str, Recipe]] = {
        "default": Recipe(3, 600, 16, 3e-3, crop=67),
        "paper": Recipe(5, 1000, 128, 1e-4, by_the_paper=True),
    }

    def build(self) -> MemoryAE:
        if self.preset == "paper":
            return MemoryAE(slots=self.memory_size)
        return MemoryAE(
            table_1((16, 32, 32, 64)), frames=self.recipe.steps_in, slots=self.memory_size
        )


@dataclass(frozen=True)
class Hybrid(Network):
    memory_size: int = 100
    attention: bool = True

    recipes: ClassVar[Mapping[str, Recipe]] = {
        "default": Recipe(3, 400, 16, 3e-3, crop=20, cell_px=1)
    }

    @property
    def cues(self) -> Mapping[str, Cue]:
        return {
            "error": Cue(_REASON),
            "addressing": Cue("Motion that matches nothing in the network's memory", steepness=3),
        }

    def build(self) -> MemoryCRAE:
        return MemoryCRAE(slots=self.memory_size, attention=self.attention)

    def frame_spec(self, aspect: float) -> FrameSpec:
        return planes.frame_spec(aspect)

    def observer(self) -> Observer:
        return PlanesObserver()

    @property
    def _scales_error(self) -> bool:
        return False  # its input is already scaled by place

    def _fit_input(self, stretches: Sequence[Stretch], earlier: State | None) -> State:
        sums = inputs.PlacePlanes.fit(stretches)
        return {name: array + earlier[name] for name, array in sums.items()} if earlier else sums

    def _input(self, state: State) -> inputs.Input:
        return inputs.PlacePlanes(state)
