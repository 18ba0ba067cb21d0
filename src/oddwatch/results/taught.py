"""What people taught on the review page. It lives in the store, and applies over any model."""

from collections.abc import Callable
from dataclasses import replace

import msgspec

from oddwatch.events.event import Event
from oddwatch.model.examples import Example
from oddwatch.model.settings import Given, Taught
from oddwatch.results.store import Store, setting

MAX_EXAMPLES = 500


def example_of(event: Event) -> Example:
    hour = event.start_time.hour if event.start_time else None
    boxes = tuple(box for _, box in event.track)
    return Example(
        event.id, event.cues, event.peak_score * event.excuse, boxes, event.brightness, hour
    )


def taught(store: Store, camera: str) -> Taught:
    """An example counts only if a person marked its event normal, and once that is over."""
    query = """SELECT event_id FROM feedback WHERE verdict = 'normal'
        AND NOT EXISTS (SELECT 1 FROM events WHERE id = event_id AND is_ongoing)"""
    lessons = _stored(store, camera)
    accepted = {event_id for (event_id,) in store.execute(query)} if lessons.examples else set()
    return replace(lessons, examples=tuple(e for e in lessons.examples if e.event_id in accepted))


def teach(store: Store, camera: str, change: Callable[[Taught], Taught]) -> None:
    """The caller commits. The lock comes first, because the page and the camera both teach."""
    if not store.in_transaction:
        store.execute("BEGIN IMMEDIATE")
    lessons = msgspec.json.encode(change(_stored(store, camera))).decode()
    store.execute("REPLACE INTO settings VALUES (?, ?)", (f"taught {camera}", lessons))


def complete_example(store: Store, event: Event) -> None:
    """One that was marked while its event went on knew only part of it. The caller commits."""
    if any(e.event_id == event.id for e in _stored(store, event.camera).examples):

        def completed(lessons: Taught) -> Taught:
            examples = (
                example_of(event) if e.event_id == event.id else e for e in lessons.examples
            )
            return replace(lessons, examples=tuple(examples))

        teach(store, event.camera, completed)


def given_for(store: Store, camera: str) -> Given:
    """As of the latest scan, or the watch's configuration."""
    return msgspec.json.decode(setting(store, f"options {camera}") or "{}", type=Given)


def _stored(store: Store, camera: str) -> Taught:
    return msgspec.json.decode(setting(store, f"taught {camera}") or "{}", type=Taught)
