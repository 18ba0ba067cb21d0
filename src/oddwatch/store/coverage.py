"""When each live camera was not watched, and why. Times are seconds since 1970."""

from collections.abc import Iterator
from typing import NamedTuple

from oddwatch.store.database import Store
from oddwatch.video.frames import Span

LEARNING = "it was learning"


class Unwatched(NamedTuple):
    camera: str
    start_s: float
    end_s: float
    cause: str


def save_unwatched(store: Store, stretch: Unwatched) -> None:
    store.execute("REPLACE INTO unwatched VALUES (?, ?, ?, ?)", stretch)
    save_coverage(store, stretch.camera, Span(stretch.start_s, stretch.end_s))


def save_coverage(store: Store, camera: str, span: Span) -> None:
    store.execute(
        """INSERT INTO coverage VALUES (?1, ?2, ?3)
        ON CONFLICT DO UPDATE SET start_s = min(start_s, ?2), end_s = max(end_s, ?3)""",
        (camera, span.start_s, span.end_s),
    )


def coverage_of(store: Store, camera: str) -> Span | None:
    query = "SELECT start_s, end_s FROM coverage WHERE camera = ?"
    row = store.execute(query, (camera,)).fetchone()
    return Span(*row) if row else None


def known_until_s(store: Store, camera: str) -> float | None:
    """Release 0.1 kept no coverage, so there the last recording tells."""
    if span := coverage_of(store, camera):
        return span.end_s
    query = "SELECT max(axis_s + duration_s) FROM recordings WHERE camera = ?"
    until_s: float | None = store.execute(query, (camera,)).fetchone()[0]
    return until_s


def unwatched(store: Store) -> Iterator[Unwatched]:
    """The latest first."""
    query = "SELECT * FROM unwatched WHERE end_s > start_s ORDER BY start_s DESC"
    return (Unwatched(*row) for row in store.execute(query))


def was_learning(store: Store, camera: str) -> bool:
    query = "SELECT cause FROM unwatched WHERE camera = ? ORDER BY start_s DESC LIMIT 1"
    row = store.execute(query, (camera,)).fetchone()
    return bool(row and row[0] == LEARNING)
