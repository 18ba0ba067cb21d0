"""A model: everything learned about one camera. Immutable; changing it makes another."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from oddwatch.detectors import registry
from oddwatch.detectors.contract import Detector, Reason, Reasons, Scorer, State
from oddwatch.errors import FootageError, UsageError
from oddwatch.model.calibration import Calibration, Scale
from oddwatch.model.examples import Example
from oddwatch.model.views import View
from oddwatch.model.zones import Zones
from oddwatch.video.frames import FrameSpec, describe_shape, same_shape

MAX_LISTED_SOURCES = 50


@dataclass(frozen=True)
class Origin:
    """What a model learned from."""

    width: int
    height: int
    duration_s: float
    clip_count: int
    sources: tuple[str, ...]  # the first few
    picture_jpeg: bytes = field(repr=False)


@dataclass(frozen=True)
class Profile:
    """All of a model that does not depend on which detector it has."""

    origin: Origin
    calibration: Calibration
    views: tuple[View, ...] = field(repr=False)
    false_alarms_per_hour: float | None = None  # None: as strict as the footage supports
    sensitivity: float = 1.0
    zones: Zones = field(default_factory=Zones)
    examples: tuple[Example, ...] = ()

    def __post_init__(self) -> None:
        check_alarm_settings(self.sensitivity, self.false_alarms_per_hour)


@dataclass(frozen=True, eq=False)
class Model:
    detector: Detector
    state: State = field(repr=False)
    profile: Profile

    @property
    def detector_name(self) -> str:
        return registry.name_of(self.detector)

    @property
    def reasons(self) -> Reasons:
        return {name: Reason(cue.reason, cue.tells) for name, cue in self.detector.cues.items()}

    @property
    def aspect(self) -> float:
        return self.profile.origin.width / self.profile.origin.height

    @property
    def frame_spec(self) -> FrameSpec:
        return self.detector.frame_spec(self.aspect)

    @property
    def false_alarms_per_hour(self) -> float:
        return self.profile.false_alarms_per_hour or self.profile.calibration.default_per_hour

    @cached_property
    def scales(self) -> dict[str, Scale]:
        return self.profile.calibration.scales(self.detector.cues, self.false_alarms_per_hour)

    @cached_property
    def scorer(self) -> Scorer:
        return self.detector.scorer(self.state)

    def check_shape(self, source: str, aspect: float, name: str = "the model") -> None:
        if not same_shape(aspect, self.aspect):
            raise FootageError(
                f"{source} is {describe_shape(aspect)} but {name} was learned on "
                f"{describe_shape(self.aspect)} footage. "
                "Learn a model for this camera with oddwatch learn."
            )

    def revised(self, **changes: Any) -> Model:
        """The same model with these fields of its profile changed."""
        return Model(self.detector, self.state, replace(self.profile, **changes))

    def with_alarm(self, sensitivity: float | None, false_alarms_per_hour: float | None) -> Model:
        """None keeps a setting as it is."""
        check_alarm_settings(sensitivity, false_alarms_per_hour)
        return self.revised(
            sensitivity=sensitivity or self.profile.sensitivity,
            false_alarms_per_hour=false_alarms_per_hour or self.profile.false_alarms_per_hour,
        )

    def __reduce__(self) -> tuple[type[Model], tuple[Detector, State, Profile]]:
        """Workers rebuild what is cached, which may live on a GPU."""
        return Model, (self.detector, self.state, self.profile)


def check_alarm_settings(sensitivity: float | None, false_alarms_per_hour: float | None) -> None:
    if sensitivity is not None and not 0.01 <= sensitivity <= 100:
        raise UsageError(f"Sensitivity must be between 0.01 and 100, not {sensitivity}.")
    if false_alarms_per_hour is not None and not 0 < false_alarms_per_hour <= 3600:
        raise UsageError(
            f"False alarms per hour must be above 0 and at most 3600, not {false_alarms_per_hour}."
        )
