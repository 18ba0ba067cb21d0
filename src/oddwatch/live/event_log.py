"""A live camera's events, from the alert at their start to their clip and their end."""

import logging
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Protocol

import av

from oddwatch.arrays import Pixels
from oddwatch.detectors.contract import Cue
from oddwatch.errors import cause_of
from oddwatch.events.event import UNUSUAL, Event
from oddwatch.events.samples import NO_BOX
from oddwatch.events.unusual import MAX_LEAD_S
from oddwatch.export.clips import before_s, clip_span, encode, shown, with_clip
from oddwatch.features.boxes import box_at
from oddwatch.files import write_atomically
from oddwatch.live.adapting import LASTING_S
from oddwatch.live.recurrence import is_recurring
from oddwatch.live.score_log import ScoreLog
from oddwatch.live.site import Site
from oddwatch.objects.views import MAX_VIEWS, View, is_whole
from oddwatch.paths import slug
from oddwatch.store import connections, events
from oddwatch.store.cameras import complete_example
from oddwatch.store.database import Store
from oddwatch.video.frames import Span
from oddwatch.video.stills import to_jpeg

_BEFORE_S = 4.0
_LONGEST_CLIP_S = 30.0
_SAVE_EVERY_S = 5.0
_MAX_WAITING_CLIPS = 8
_VIEW_EVERY_S, _ENTERS_WITHIN_S = 0.3, 2.5

log = logging.getLogger(__name__)


class PictureSource(Protocol):
    def now(self) -> Pixels | None: ...
    def between(self, span: Span) -> Iterable[tuple[Pixels, float]]: ...


class EventLog:
    def __init__(
        self,
        site: Site,
        score_log: ScoreLog,
        pictures: PictureSource,
        adapting_cues: Mapping[str, Cue] | None = None,
    ) -> None:
        """`adapting_cues` are those of the camera's detector, if its model adapts."""
        self._site, self._score_log, self._pictures = site, score_log, pictures
        self._adapting_cues = adapting_cues or {}
        self._open: dict[str, tuple[Event, float]] = {}  # as last saved, and when
        self._cut: set[str] = set()
        self._views: dict[str, tuple[list[View], float]] = {}  # so far, and when the next is due
        self._cutting: list[Future[None]] = []

    def follow(self, ongoing: list[Event], ended: list[Event], time_s: float) -> None:
        for event in ongoing:
            saved = self._open.get(event.id)
            if saved is None or time_s - saved[1] >= _SAVE_EVERY_S:
                self._open[event.id] = self._record(event, saved, is_ongoing=True), time_s
            if not saved and event.track_id and self._site.name_event:
                self._views[event.id] = [], time_s
            if event.id in self._views:
                self._look_at(event, time_s, is_last=False)
            if saved and time_s >= _clip_end_s(event):
                self._cut_clip(replace(saved[0], end_s=event.end_s, track=event.track))
        for event in ended:
            self._end(event)
            if event.id in self._views:
                self._look_at(event, time_s, is_last=True)
        for taken_in in self._open.keys() - {event.id for event in ongoing}:  # by another event
            event = self._open.pop(taken_in)[0]
            self._views.pop(taken_in, None)
            save = partial(
                connections.save_event,
                location=self._score_log.location,
                event=event,
                is_ongoing=False,
                is_hidden=True,
            )
            self._site.writer.write(event.id, save)
            self._cut_clip(event)

    def _end(self, event: Event) -> None:
        saved = self._open.pop(event.id, None)
        if self._adapting_cues and event.kind == UNUSUAL:
            fades_s = (self._adapting_cues[name].fades_after_s for name in event.cues)
            has_lasted = event.end_s - event.start_s >= min((LASTING_S, *fades_s))
            event = replace(event, is_absorbed=has_lasted)
        placed = self._record(event, saved, is_ongoing=False)
        self._cut_clip(placed)
        self._cut.discard(placed.id)

    def _record(
        self, event: Event, saved: tuple[Event, float] | None, *, is_ongoing: bool
    ) -> Event:
        event, unwritten = self._score_log.place(event), None
        if saved:
            event = replace(event, clip=saved[0].clip, thumbnail=saved[0].thumbnail)
        elif event.alerts and (picture := self._pictures.now()) is not None:
            event = with_clip(event, f"{slug(event.camera)}-{event.id}")
            jpeg = to_jpeg(shown(event, picture, event.end_s, self._before(event)))
            unwritten = None if self._write(str(event.thumbnail), jpeg) else jpeg
        save = partial(_save, self._score_log.location, event, is_ongoing=is_ongoing)
        if not saved and event.alerts:
            log.info("%s: %s", event.camera, event.reason)
            self._site.outbox.post(event, unwritten, save)
        else:
            self._site.writer.write(event.id, save)
        self._site.outbox.follow(event, is_ongoing=is_ongoing)
        return event

    def _before(self, event: Event) -> Pixels | None:
        span = Span(before_s(event), event.start_s)
        pictures = self._pictures.between(span) if event.is_change else ()
        return next((picture for picture, _ in pictures), None)

    def _look_at(self, event: Event, time_s: float, *, is_last: bool) -> None:
        """A few views of a new event's thing, for its name."""
        views, due_s = self._views[event.id]
        is_last |= event.is_change  # what shows now may be what stood behind its thing
        box = box_at(event.track, time_s)
        is_due = time_s >= due_s and (is_whole(box) or time_s - event.start_s > _ENTERS_WITHIN_S)
        if is_due and not is_last and (picture := self._pictures.now()) is not None:
            views.append(View.of(picture, box))
            self._views[event.id] = views, time_s + _VIEW_EVERY_S
        if self._site.name_event and (is_last or len(views) == MAX_VIEWS):
            self._site.name_event(self._score_log.place(event), self._views.pop(event.id)[0])

    def _cut_clip(self, event: Event) -> None:
        if event.clip and event.id not in self._cut:
            self._cut.add(event.id)
            span = clip_span(event, _clip_end_s(event) - event.began_s + _BEFORE_S, _BEFORE_S)
            self._cutting = [job for job in self._cutting if not job.done()]
            if len(self._cutting) < _MAX_WAITING_CLIPS:
                job = self._site.background.submit(
                    self._encode, event, self._pictures.between(span)
                )
                self._cutting.append(job)
            else:
                log.warning(
                    "%s: too busy to cut a clip; the event keeps its picture.", event.camera
                )

    def _encode(self, event: Event, pictures: Iterable[tuple[Pixels, float]]) -> None:
        """The picture is now the clearest moment, if the clip reaches that."""
        try:
            clip, thumbnail = encode(event, pictures) or (b"", b"")
        except (av.FFmpegError, OSError) as error:
            log.warning("Could not cut %s: %s", event.clip, cause_of(error))
            return
        self._write(str(event.clip), clip)
        if event.clearest_s <= _clip_end_s(event):
            self._write(str(event.thumbnail), thumbnail)

    def _write(self, name: str, content: bytes) -> bool:
        """The alert matters more than its picture, so a failure here is only logged."""
        try:
            if content:
                write_atomically(self._site.folder / name, content)
        except OSError as error:
            log.warning("Could not write %s: %s", name, cause_of(error))
            return False
        return True


def _save(location: str, event: Event, store: Store, *, is_ongoing: bool) -> None:
    connections.save_event(store, location, event, is_ongoing=is_ongoing)
    if event.kind == UNUSUAL and not is_ongoing:
        complete_example(store, event)
        if is_recurring(store, event):
            events.update(store, replace(event, is_recurring=True))


def _clip_end_s(event: Event) -> float:
    """In time for the buffer to hold its beginning still."""
    return min(event.start_s + _LONGEST_CLIP_S, event.began_s + MAX_LEAD_S + 8)


class NoPictures:
    def now(self) -> None:
        return None

    def between(self, span: Span) -> Iterable[tuple[Pixels, float]]:
        return ()


class Outage:
    def __init__(self, site: Site, camera: str, kind: str, reason: str, since_s: float) -> None:
        self.reason, self._since_s = reason, since_s
        self._event_log = EventLog(site, ScoreLog(site, camera, since_s, {}), NoPictures())
        self._event = Event(kind, 0.0, time.time() - since_s, 0.0, 0.0, NO_BOX, reason)
        self._event_log.follow([self._event], [], 0.0)

    def end(self) -> None:
        self._event_log.follow([], [replace(self._event, end_s=time.time() - self._since_s)], 0.0)
