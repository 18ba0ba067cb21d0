"""A camera's effective settings, from its model, its options or configuration, and the page."""

from dataclasses import dataclass

from oddwatch.model.examples import Example
from oddwatch.model.model import Model
from oddwatch.model.zones import Zones


@dataclass(frozen=True)
class Given:
    """By options or by the configuration. None is not given."""

    zones: Zones | None = None
    sensitivity: float | None = None
    false_alarms_per_hour: float | None = None


@dataclass(frozen=True)
class PageSettings:
    """On the page. None is not set."""

    examples: tuple[Example, ...] = ()
    zones: Zones | None = None
    sensitivity: float | None = None
    overrides: float | None = None  # the configuration's sensitivity when that was set


def effective(model: Model, given: Given, page: PageSettings) -> Model:
    profile = model.profile
    return model.with_alarm(
        effective_sensitivity(given, page), given.false_alarms_per_hour
    ).revised(
        examples=(*profile.examples, *page.examples),
        zones=effective_zones(profile.zones, given, page),
    )


def effective_zones(own: Zones, given: Given, page: PageSettings) -> Zones:
    """Given and drawn zones add up, and either replaces the model's own."""
    if page.zones is None:
        return own if given.zones is None else given.zones
    fixed = Zones(mask=own.mask) if given.zones is None else given.zones
    return Zones((*fixed.ignore, *page.zones.ignore), (*fixed.watch, *page.zones.watch), fixed.mask)


def effective_sensitivity(given: Given, page: PageSettings) -> float | None:
    """Whichever was chosen last."""
    return (
        page.sensitivity
        if page.sensitivity and given.sensitivity in (None, page.overrides)
        else given.sensitivity
    )
