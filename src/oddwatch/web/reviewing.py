"""What a reviewer can change."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from oddwatch.errors import BusyError, UsageError
from oddwatch.events.event import MOMENT, UNUSUAL, Event
from oddwatch.export.cutting import attach_media
from oddwatch.export.report import EXPORTS, export
from oddwatch.model.model import check_alarm_settings
from oddwatch.model.settings import PageSettings, effective_zones
from oddwatch.model.zones import Zones
from oddwatch.parallel.workers import Workers
from oddwatch.progress import ignore_progress
from oddwatch.store import events
from oddwatch.store.cameras import (
    MAX_EXAMPLES,
    ask_to_relearn,
    camera_row,
    change_page_settings,
    example_of,
    given_for,
    own_zones,
    relearning_of,
    save_sensitivity,
    undo_relearning,
)
from oddwatch.store.database import Store, setting
from oddwatch.store.folder import owned_folder
from oddwatch.store.rebuild import rebuild_events

_ONE_AT_A_TIME = threading.Lock()


def set_verdict(folder: Path, store: Store, event: Event, verdict: str | None) -> None:
    """Normal leaves an example. Real, or no verdict, takes away any that the event left."""
    if event.kind == MOMENT:
        raise UsageError("A top moment is not an event, so it takes no verdict.")

    def change(page: PageSettings) -> PageSettings:
        examples = [example for example in page.examples if example.event_id != event.id]
        if verdict == "normal" and event.kind == UNUSUAL:
            if len(examples) >= MAX_EXAMPLES:
                raise UsageError(
                    f"{event.camera} has {MAX_EXAMPLES} examples, the limit. "
                    "Lower its sensitivity, or draw a zone."
                )
            sensitivity = camera_row(store, event.camera)["sensitivity"]
            stored = events.get(store, event.id)  # it may have gone on meanwhile
            examples.append(example_of(stored.event if stored else event, sensitivity))
        return replace(page, examples=tuple(examples))

    listed = events.get(store, event.id)
    is_as_it_was = verdict == "real" and listed and listed.event.clip and not listed.is_hidden
    camera = None if is_as_it_was else event.camera
    with _applying(folder, store, camera, with_scores=False), store:
        change_page_settings(store, event.camera, change)
        events.save_verdict(store, event.id, verdict)


def relearn(store: Store, camera: str) -> None:
    if not setting(store, "watching"):
        raise UsageError("Only a live camera can start learning again.")
    ask_to_relearn(store, camera)


def undo_relearn(store: Store, camera: str) -> None:
    if (earlier := relearning_of(store, camera)) is None:
        raise UsageError(f"{camera} has no earlier view to go back to.")
    undo_relearning(store, camera, earlier)


def set_zones(folder: Path, store: Store, camera: str, zones: Zones) -> None:
    drawn = PageSettings(zones=zones)
    effective_zones(own_zones(store, camera), given_for(store, camera), drawn)  # checks them
    with _applying(folder, store, camera), store:
        change_page_settings(store, camera, lambda page: replace(page, zones=zones))


def set_sensitivity(folder: Path, store: Store, camera: str, sensitivity: float) -> None:
    check_alarm_settings(sensitivity, None)
    # A configuration is given again at each start, and a scan's option is a new choice.
    overrides = given_for(store, camera).sensitivity if setting(store, "watching") else None
    with _applying(folder, store, camera):
        save_sensitivity(store, camera, sensitivity, overrides)


@contextmanager
def _applying(
    folder: Path, store: Store, camera: str | None, *, with_scores: bool = True
) -> Iterator[None]:
    """A decision applies to all stored results at once, and to a scan's exports.

    `camera` is the one whose events it may change.
    """
    with _ONE_AT_A_TIME:
        yield
        if camera is not None:
            rebuild_events(store, camera)
        if setting(store, "watching"):
            return
        with suppress(BusyError), owned_folder(folder, EXPORTS) as owned:  # that scan will export
            if camera is not None:
                clips = setting(store, "clips") != "no"
                attach_media(store, owned, Workers(), ignore_progress, clips=clips)
            export(store, owned, with_scores=with_scores and bool(owned.names_under("scores.csv")))
