"""What a reviewer can change."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from oddwatch.errors import UsageError
from oddwatch.events.event import UNUSUAL, Event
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
    change_page_settings,
    example_of,
    given_for,
    own_zones,
    save_sensitivity,
)
from oddwatch.store.database import Store, set_setting, setting
from oddwatch.store.folder import owned_folder
from oddwatch.store.rebuild import rebuild_events


def set_verdict(store: Store, event: Event, verdict: str | None) -> None:
    """Normal teaches an example. Real, or no verdict, takes away any that the event gave."""

    def change(page: PageSettings) -> PageSettings:
        examples = [example for example in page.examples if example.event_id != event.id]
        if verdict == "normal" and event.kind == UNUSUAL:
            if len(examples) >= MAX_EXAMPLES:
                raise UsageError(
                    f"{event.camera} has {MAX_EXAMPLES} examples, the limit. "
                    "Lower its sensitivity, or draw a zone."
                )
            stored = events.get(store, event.id)  # it may have gone on meanwhile
            examples.append(example_of(stored.event if stored else event))
        return replace(page, examples=tuple(examples))

    with store:
        change_page_settings(store, event.camera, change)
        events.save_verdict(store, event.id, verdict)


def relearn(store: Store, camera: str) -> None:
    if not setting(store, "watching"):
        raise UsageError("Only a live camera can start learning again.")
    set_setting(store, f"relearn {camera}", "yes")


def set_zones(store: Store, camera: str, zones: Zones) -> None:
    effective_zones(
        own_zones(store, camera), given_for(store, camera), PageSettings(zones=zones)
    )  # checks
    with store:
        change_page_settings(store, camera, lambda page: replace(page, zones=zones))


def set_sensitivity(folder: Path, store: Store, camera: str, sensitivity: float) -> None:
    """A live camera uses it from now on. A finished scan's events and exports are made anew."""
    check_alarm_settings(sensitivity, None)
    is_scan = not setting(store, "watching")
    with owned_folder(folder, EXPORTS) if is_scan else nullcontext() as owned:
        # A configuration is given again at each start, and a scan's option is a new choice.
        overrides = None if is_scan else given_for(store, camera).sensitivity
        save_sensitivity(store, camera, sensitivity, overrides)
        if owned:
            rebuild_events(store, camera)
            clips = bool(owned.names_under("clips/"))
            attach_media(store, owned, Workers(), ignore_progress, clips=clips, evidence=False)
            export(store, owned, with_scores=bool(owned.names_under("scores.csv")))
