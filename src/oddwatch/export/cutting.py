"""Clips, thumbnails and evidence for the events in a store."""

from collections.abc import Collection, Sequence
from itertools import chain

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
    evidence: bool = False,
    locations: Collection[str] = (),
) -> None:
    """Cut what is asked for and missing. An event gives up a clip only for a newer one.

    That is for the strongest events, the strongest at `locations`, and all that are marked real.
    """
    tidy_clips(store, folder)
    found = chain(
        events.find(store, events.Filter(), limit=MAX_CLIPS),
        events.strongest_in(store, locations, MAX_CLIPS),
        events.find(store, events.Filter(verdict="real")),
        events.find(store, events.Filter(kind=MOMENT)),
    )
    have, tasks = folder.names_under("clips/"), []
    for listed in {one.event.id: one for one in found if one.event.kind != LIGHTING}.values():
        event = listed.event
        is_current = event.clip == with_clip(event, media_stem(event)).clip or listed.verdict
        if clips and not (is_current and event.clip in have):
            tasks.append((event, excerpts(store, listed, clip_span(event)), False))
        if (
            evidence
            and event.alerts
            and not any((folder.path / n).exists() for n in event.evidence)
        ):
            start_s = event.began_s - PADDING_S
            span = Span(start_s, min(event.end_s + PADDING_S, start_s + _MAX_EVIDENCE_S))
            tasks.append((event, excerpts(store, listed, span), True))
    # Not from the files around it alone, if the one that holds its alarm is gone.
    tasks = [task for task in tasks if any(abs(part.offset_s) < 1e-6 for part in task[1])]
    made = workers.map(_make, ((None, task) for task in tasks), cost_s=len(tasks) * _CUTTING_S)
    for done, ((event, _, is_evidence), files) in enumerate(zip(tasks, made, strict=True), 1):
        if files:
            folder.publish({name: [content] for name, content in files.items()})
            names = list(files)
            media = (
                {"evidence": names} if is_evidence else {"clip": names[0], "thumbnail": names[1]}
            )
            events.attach(store, event.id, media)
        on_progress(Progress("Cutting clips", done, len(tasks), "clips"))


def tidy_clips(store: Store, folder: OwnedFolder) -> None:
    """clips/ holds those of the events that are listed. A hidden event's are kept out of sight."""
    in_use = events.media_in_use(store)
    for name, is_listed in in_use.items():
        folder.show(name, is_shown=is_listed)
    folder.withdraw(folder.names_under("clips/") - in_use.keys())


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
