"""What a reviewer can change."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from oddwatch.errors import UsageError
from oddwatch.events.event import UNUSUAL, Event
from oddwatch.jobs.cutting import attach_media
from oddwatch.jobs.exporting import EXPORTS, export
from oddwatch.model.model import check_alarm_settings
from oddwatch.model.settings import Taught, effective_zones
from oddwatch.model.zones import Zones
from oddwatch.progress import ignore_progress
from oddwatch.results import events
from oddwatch.results.catalogue import own_zones
from oddwatch.results.deriving import rebuild_events
from oddwatch.results.folder import owned_folder
from oddwatch.results.store import Store, set_setting, setting
from oddwatch.results.taught import MAX_EXAMPLES, example_of, given_for, teach
from oddwatch.work.workers import Workers


def set_verdict(store: Store, event: Event, verdict: str | None) -> None:
    """Normal teaches an example. Real, or no verdict, takes away any that the event gave."""

    def change(lessons: Taught) -> Taught:
        examples = [example for example in lessons.examples if example.event_id != event.id]
        if verdict == "normal" and event.kind == UNUSUAL:
            if len(examples) >= MAX_EXAMPLES:
                raise UsageError(
                    f"{event.camera} has {MAX_EXAMPLES} examples, the limit. "
                    "Lower its sensitivity, or draw a zone."
                )
            stored = events.get(store, event.id)  # it may have gone on meanwhile
            examples.append(example_of(stored.event if stored else event))
        return replace(lessons, examples=tuple(examples))

    with store:
        teach(store, event.camera, change)
        store.execute("DELETE FROM feedback WHERE event_id = ?", (event.id,))
        if verdict:
            store.execute("INSERT INTO feedback VALUES (?, ?)", (event.id, verdict))


def relearn(store: Store, camera: str) -> None:
    if not setting(store, "watching"):
        raise UsageError("Only a live camera can start learning again.")
    set_setting(store, f"relearn {camera}", "yes")


def set_zones(store: Store, camera: str, zones: Zones) -> None:
    effective_zones(
        own_zones(store, camera), given_for(store, camera), Taught(zones=zones)
    )  # checks
    with store:
        teach(store, camera, lambda lessons: replace(lessons, zones=zones))


def set_sensitivity(folder: Path, store: Store, camera: str, sensitivity: float) -> None:
    """A live camera uses it from now on. A finished scan's events and exports are made anew."""
    check_alarm_settings(sensitivity, None)
    is_scan = not setting(store, "watching")
    with owned_folder(folder, EXPORTS) if is_scan else nullcontext() as owned:
        # A configuration is given again at each start, and a scan's option is a new choice.
        overrides = None if is_scan else given_for(store, camera).sensitivity
        with store:
            teach(
                store,
                camera,
                lambda old: replace(old, sensitivity=sensitivity, overrides=overrides),
            )
            store.execute(
                "UPDATE cameras SET sensitivity = ? WHERE name = ?", (sensitivity, camera)
            )
        if owned:
            rebuild_events(store, camera)
            attach_media(
                store,
                owned,
                Workers(),
                ignore_progress,
                clips=bool(owned.names_under("clips/")),
                evidence=False,
            )
            export(store, owned, scores_csv=bool(owned.names_under("scores.csv")))
