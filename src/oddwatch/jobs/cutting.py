"""Clips, thumbnails and evidence for the events in a store."""

from collections.abc import Sequence
from dataclasses import replace

from oddwatch.errors import FootageError
from oddwatch.events.event import LIGHTING, MOMENT, Event
from oddwatch.progress import OnProgress, Progress
from oddwatch.results import events, media
from oddwatch.results.excerpts import PADDING_S, Excerpt, excerpts, shown_span
from oddwatch.results.folder import OwnedFolder
from oddwatch.results.store import Store
from oddwatch.video.frames import Span
from oddwatch.video.remux import copy_span
from oddwatch.work.workers import Tick, Workers

MAX_CLIPS = 1000
_MAX_TROUBLE_CLIP_S = 10.0
_MAX_EVIDENCE_S = 1800.0
_CUTTING_S = 0.4


def attach_media(
    store: Store,
    folder: OwnedFolder,
    workers: Workers,
    on_progress: OnProgress,
    *,
    clips: bool,
    evidence: bool,
) -> None:
    """Cut what is asked for and missing, and point each event at what there is."""
    ranked = [
        *events.find(store, events.Filter(), limit=MAX_CLIPS),
        *events.find(store, events.Filter(kind=MOMENT)),
    ]
    ranked = [listed for listed in ranked if listed.event.kind != LIGHTING]
    have = folder.names_under("clips/")
    kept = folder.names_under("evidence/")
    tasks = []
    for listed in ranked:
        event, stem = listed.event, media.media_stem(listed.event)
        if clips and f"clips/{stem}.mp4" not in have:
            span = shown_span(event) if event.track else shown_span(event, _MAX_TROUBLE_CLIP_S)
            tasks.append((event, excerpts(store, listed, span), False))
        if (
            evidence
            and event.alerts
            and not any(name.startswith(f"evidence/{stem}") for name in kept)
        ):
            span = Span(
                event.start_s - PADDING_S,
                min(event.end_s + PADDING_S, event.start_s + _MAX_EVIDENCE_S),
            )
            tasks.append((event, excerpts(store, listed, span), True))
    tasks = [task for task in tasks if task[1]]
    made = workers.map(_make, ((None, task) for task in tasks), cost_s=len(tasks) * _CUTTING_S)
    for done, files in enumerate(made, 1):
        folder.publish({name: [content] for name, content in files.items()})
        on_progress(Progress("Cutting clips", done, len(tasks), "clips"))
    have, copies = folder.names_under("clips/"), sorted(folder.names_under("evidence/"))
    with store:
        for listed in ranked:
            stem = media.media_stem(listed.event)
            clip, thumbnail = (
                name if name in have else None
                for name in (f"clips/{stem}.mp4", f"clips/{stem}.jpg")
            )
            own = tuple(name for name in copies if name.startswith(f"evidence/{stem}"))
            events.update(
                store, replace(listed.event, clip=clip, thumbnail=thumbnail, evidence=own)
            )


def media_in_use(store: Store, locations: set[str] | None = None) -> set[str]:
    rows = store.execute(
        """SELECT location, json_extract(detail, '$.clip') AS clip, json_extract(detail,
        '$.thumbnail')
        FROM events JOIN clips ON clip_id = clips.id WHERE clip NOT NULL"""
    )
    return {
        name
        for location, *names in rows
        if locations is None or location in locations
        for name in names
    }


def _make(_: None, task: tuple[Event, Sequence[Excerpt], bool], tick: Tick) -> dict[str, bytes]:
    event, parts, is_evidence = task
    stem = media.media_stem(event)
    if is_evidence:
        try:
            return {
                f"evidence/{stem}-{number}{ending}": content
                for number, part in enumerate(parts, 1)
                for ending, content in copy_span(part.clip, part.span)
            }
        except FileNotFoundError, FootageError:  # the recorder has just deleted it
            return {}
    made = media.cut(event, parts)
    return {f"clips/{stem}.mp4": made[0], f"clips/{stem}.jpg": made[1]} if made else {}
