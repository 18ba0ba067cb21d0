"""Keeping account of when one camera is not watched, as it goes."""

import time
from functools import partial

from oddwatch.live.site import Writing
from oddwatch.store.coverage import Unwatched, save_coverage, save_unwatched
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S, Span

_SAVE_EVERY_S = 5.0
_DROPPED = "its pictures came too late, or were dropped"


class Coverage:
    def __init__(
        self, writer: Writing, camera: str, known_until_s: float | None, cause: str
    ) -> None:
        """`cause` is why it has not been watched since then, if it ever was."""
        self._writer, self._camera = writer, camera
        self._until_s = self._start_s = known_until_s or time.time()
        self._open: Unwatched | None = None
        self._saved_s, self._cause_of_pause = 0.0, "it was connecting"
        if known_until_s:
            self.note_unwatched(cause)

    def note_unwatched(self, cause: str | None) -> None:
        """Up to now. None is the same cause as before, as while it connects."""
        now_s, stretch = time.time(), self._open
        is_new = cause is not None and cause != (stretch and stretch.cause)
        if cause and is_new:
            self._close(self._until_s)
            stretch = Unwatched(self._camera, self._until_s, now_s, cause)
        if stretch:
            self._open, self._until_s = stretch._replace(end_s=now_s), now_s
            self.save(is_due=is_new)

    def note_watched(self, seen: Span) -> None:
        if not self._open and seen.start_s - self._until_s > MAX_FRAME_INTERVAL_S:
            self._open = Unwatched(self._camera, self._until_s, seen.start_s, self._cause_of_pause)
        # Pictures that it learned from are in `seen` too, and were not watched.
        self._close(max(seen.start_s, self._until_s))
        self._until_s, self._cause_of_pause = max(seen.end_s, self._until_s), _DROPPED
        self.save(is_due=False)

    def save(self, *, is_due: bool = True) -> None:
        if is_due or self._until_s - self._saved_s >= _SAVE_EVERY_S:
            self._saved_s, span = self._until_s, Span(self._start_s, self._until_s)
            save = partial(save_coverage, camera=self._camera, span=span)
            self._writer.write(("coverage", self._camera), save)
            self._save_open()

    def _close(self, end_s: float) -> None:
        self._open = self._open and self._open._replace(end_s=end_s)
        self._save_open()
        self._open = None

    def _save_open(self) -> None:
        if stretch := self._open:
            self._writer.write(stretch[:2], partial(save_unwatched, stretch=stretch))
