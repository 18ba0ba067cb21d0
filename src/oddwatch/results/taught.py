"""What people taught on the review page. It lives in the store, and applies over any model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import msgspec

from oddwatch.events.event import Event
from oddwatch.model.examples import Example
from oddwatch.model.model import Model
from oddwatch.model.zones import Zones
from oddwatch.results.store import Store, set_setting, setting

MAX_EXAMPLES = 500


@dataclass(frozen=True)
class Taught:
    examples: tuple[Example, ...] = ()
    zones: Zones | None = None  # None keeps the model's
    sensitivity: float | None = None


def example_of(event: Event) -> Example:
    hour = event.start_time.hour if event.start_time else None
    boxes = tuple(box for _, box in event.track)
    return Example(
        event.id, event.cues, event.peak_score * event.excuse, boxes, event.brightness, hour
    )


def taught(store: Store, camera: str) -> Taught:
    return msgspec.json.decode(setting(store, f"taught {camera}") or "{}", type=Taught)


def teach(store: Store, camera: str, change: Callable[[Taught], Taught]) -> None:
    """In one transaction, because the page and the camera's own thread both teach."""
    with store:
        store.commit()
        store.execute("BEGIN IMMEDIATE")
        lessons = msgspec.json.encode(change(taught(store, camera))).decode()
        set_setting(store, f"taught {camera}", lessons)


def with_lessons(store: Store, camera: str, model: Model) -> Model:
    return apply(taught(store, camera), model)


def apply(lessons: Taught, model: Model) -> Model:
    profile = model.profile
    return model.revised(
        examples=(*profile.examples, *lessons.examples),
        zones=profile.zones
        if lessons.zones is None
        else replace(lessons.zones, mask=profile.zones.mask),
        sensitivity=lessons.sensitivity or profile.sensitivity,
    )
