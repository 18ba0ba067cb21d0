"""Clips, thumbnails and evidence for the events in a store."""

from collections.abc import Sequence
from dataclasses import replace

from oddwatch.errors import FootageError
from oddwatch.events.event import LIGHTING, MOMENT, Event
from oddwatch.export.clips import (
    PADDING_S,
    Excerpt,
    clip_span,
    cut,
    excerpts,
    media_stem,
    with_clip,
)
from oddwatch.parallel.workers import Tick, Workers
from oddwatch.progress import OnProgress, Progress
from oddwatch.store import events
from oddwatch.store.database import Store
from oddwatch.store.folder import OwnedFolder
from oddwatch.video.frames import Span
from oddwatch.video.remux import copy_span

MAX_CLIPS = 1000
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
        event, stem = listed.event, media_stem(listed.event)
        if clips and f"clips/{stem}.mp4" not in have:
            tasks.append((event, excerpts(store, listed, clip_span(event)), False))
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
            stem = media_stem(listed.event)
            event = replace(listed.event, clip=None, thumbnail=None)
            event = with_clip(event, stem) if f"clips/{stem}.mp4" in have else event
            own = tuple(name for name in copies if name.startswith(f"evidence/{stem}"))
            events.update(store, replace(event, evidence=own))


def _make(_: None, task: tuple[Event, Sequence[Excerpt], bool], tick: Tick) -> dict[str, bytes]:
    event, parts, is_evidence = task
    stem = media_stem(event)
    if is_evidence:
        try:
            return {
                f"evidence/{stem}-{number}{ending}": content
                for number, part in enumerate(parts, 1)
                for ending, content in copy_span(part.recording, part.span)
            }
        except FileNotFoundError, FootageError:  # the recorder has just deleted it
            return {}
    made = cut(event, parts)
    return {f"clips/{stem}.mp4": made[0], f"clips/{stem}.jpg": made[1]} if made else {}
