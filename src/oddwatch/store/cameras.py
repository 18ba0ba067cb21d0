"""Cameras in the store, and what people set for them on the page."""

import secrets
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec

from oddwatch.events.decisions import Decisions
from oddwatch.events.event import Event
from oddwatch.model.examples import Example
from oddwatch.model.settings import Given, PageSettings, effective_zones
from oddwatch.model.zones import Zones
from oddwatch.store.database import Store, setting

MAX_EXAMPLES = 500


def example_of(event: Event, sensitivity: float = 1.0) -> Example:
    hour = event.start_time.hour if event.start_time else None
    boxes = tuple(box for _, box in event.track)
    return Example(
        event.id,
        event.cues,
        event.peak_score * event.damping / sensitivity,
        boxes,
        event.brightness,
        hour,
    )


def page_settings(store: Store, camera: str) -> PageSettings:
    """An example counts only if a person marked its event normal, and once that is over."""
    query = """SELECT event_id FROM verdicts WHERE verdict = 'normal'
        AND NOT EXISTS (SELECT 1 FROM events WHERE id = event_id AND is_ongoing)"""
    page = _stored(store, camera)
    accepted = {event_id for (event_id,) in store.execute(query)} if page.examples else set()
    return replace(page, examples=tuple(e for e in page.examples if e.event_id in accepted))


def change_page_settings(
    store: Store, camera: str, change: Callable[[PageSettings], PageSettings]
) -> None:
    """The caller commits. The lock comes first, because the page and the camera both write."""
    if not store.in_transaction:
        store.execute("BEGIN IMMEDIATE")
    page = msgspec.json.encode(change(_stored(store, camera))).decode()
    store.execute("REPLACE INTO settings VALUES (?, ?)", (f"page {camera}", page))


def complete_example(store: Store, event: Event) -> None:
    """One that was marked while its event went on knew only part of it. The caller commits."""
    if any(e.event_id == event.id for e in _stored(store, event.camera).examples):

        def completed(page: PageSettings) -> PageSettings:
            whole = example_of(event, camera_row(store, event.camera)["sensitivity"])
            examples = (whole if e.event_id == event.id else e for e in page.examples)
            return replace(page, examples=tuple(examples))

        change_page_settings(store, event.camera, completed)


def given_for(store: Store, camera: str) -> Given:
    """As of the latest scan, or the watch's configuration."""
    return msgspec.json.decode(setting(store, f"options {camera}") or "{}", type=Given)


def _stored(store: Store, camera: str) -> PageSettings:
    return msgspec.json.decode(setting(store, f"page {camera}") or "{}", type=PageSettings)


def save_camera(
    store: Store,
    name: str,
    *,
    model: str,
    sensitivity: float,
    notes: Sequence[str],
    picture: bytes,
    zones: Zones,
    given: Given,
) -> None:
    """`zones` are the model's own. The caller commits."""
    _rescale_marked(store, name, sensitivity)
    notes_json, zones_json, given_json = (
        msgspec.json.encode(part).decode() for part in (notes, zones, given)
    )
    store.execute(
        """REPLACE INTO cameras VALUES (?1, ?2, ?3, ?4,
            coalesce(nullif(?5, x''), (SELECT picture FROM cameras WHERE name = ?1), x''), ?6)""",
        (name, model, sensitivity, notes_json, picture, zones_json),
    )
    store.execute("REPLACE INTO settings VALUES (?, ?)", (f"options {name}", given_json))


def own_zones(store: Store, camera: str) -> Zones:
    return msgspec.json.decode(camera_row(store, camera)["zones"], type=Zones)


def decisions_of(store: Store, camera: str) -> Decisions:
    page = page_settings(store, camera)
    zones = effective_zones(own_zones(store, camera), given_for(store, camera), page)
    return Decisions(zones, camera_row(store, camera)["sensitivity"], page.examples)


def camera_names(store: Store) -> list[str]:
    return [name for (name,) in store.execute("SELECT name FROM cameras ORDER BY name")]


def camera_row(store: Store, camera: str) -> sqlite3.Row:
    row: sqlite3.Row = store.execute("SELECT * FROM cameras WHERE name = ?", (camera,)).fetchone()
    return row


def save_sensitivity(store: Store, camera: str, sensitivity: float, given: float | None) -> None:
    """`given` is the one that it overrides."""
    with store:
        change_page_settings(
            store, camera, lambda page: replace(page, sensitivity=sensitivity, overrides=given)
        )
        _rescale_marked(store, camera, sensitivity)
        store.execute("UPDATE cameras SET sensitivity = ? WHERE name = ?", (sensitivity, camera))


def _rescale_marked(store: Store, camera: str, sensitivity: float) -> None:
    """Marked events are not made anew, so their scores must be brought along."""
    store.execute(
        """UPDATE events SET rank = rank * ?2 / sensitivity,
            detail = json_set(detail, '$.peak_score', round(rank * ?2 / sensitivity, 4))
        FROM cameras WHERE name = ?1 AND camera = ?1 AND sensitivity != ?2
            AND json_extract(detail, '$.kind') = 'unusual' AND id IN (SELECT event_id
            FROM verdicts)""",
        (camera, sensitivity),
    )


class Relearning(msgspec.Struct):
    """What "Learn this view" set aside, so that it can be undone."""

    token: str  # names the old model's file
    page: PageSettings


def relearning_of(store: Store, camera: str) -> Relearning | None:
    stored = setting(store, f"before relearning {camera}")
    return msgspec.json.decode(stored, type=Relearning) if stored else None


def ask_to_relearn(store: Store, camera: str) -> None:
    """Zones and examples are places in the old view, so they go with its model."""
    with store:
        earlier = Relearning(secrets.token_hex(4), _stored(store, camera))
        change_page_settings(store, camera, lambda page: replace(page, zones=None, examples=()))
        _ask(store, camera, f"forget {earlier.token}", msgspec.json.encode(earlier).decode())


def undo_relearning(store: Store, camera: str, earlier: Relearning) -> None:
    with store:
        kept = earlier.page
        change_page_settings(
            store, camera, lambda page: replace(page, zones=kept.zones, examples=kept.examples)
        )
        _ask(store, camera, f"restore {earlier.token}", None)


def _ask(store: Store, camera: str, request: str, earlier: str | None) -> None:
    rows = ((f"relearn {camera}", request), (f"before relearning {camera}", earlier))
    store.executemany("REPLACE INTO settings VALUES (?, ?)", rows)
