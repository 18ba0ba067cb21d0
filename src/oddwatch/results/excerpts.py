"""The footage around an event, which may lie in several files."""

from dataclasses import dataclass

from oddwatch.events.event import Event
from oddwatch.results.catalogue import decode_survey
from oddwatch.results.events import Listed
from oddwatch.results.store import Store
from oddwatch.video.clip import Clip
from oddwatch.video.frames import Span

PADDING_S = 2.0
MAX_CLIP_S = 60.0


@dataclass(frozen=True)
class Excerpt:
    clip: Clip
    span: Span
    offset_s: float  # where the clip starts, on the event's clock


def shown_span(event: Event, longest_s: float = MAX_CLIP_S) -> Span:
    """A long event is shown from its start, or around its peak if that comes late."""
    start_s, end_s = event.start_s - PADDING_S, event.end_s + PADDING_S
    start_s = max(start_s, min(event.peak_s - 0.75 * longest_s, end_s - longest_s))
    return Span(start_s, min(end_s, start_s + longest_s))


def excerpts(store: Store, listed: Listed, span: Span) -> list[Excerpt]:
    """Empty if the footage is gone."""
    camera, position = store.execute(
        "SELECT camera, position FROM clips WHERE id = ?", (listed.clip_id,)
    ).fetchone()

    def at(place: int) -> tuple[Clip | None, bool]:
        row = store.execute(
            """SELECT survey, EXISTS (SELECT 1 FROM pieces WHERE clip_id = clips.id
            AND start_s = 0 AND is_joined)
            FROM clips WHERE camera = ? AND position = ? AND survey NOT NULL""",
            (camera, place),
        ).fetchone()
        return (decode_survey(row[0]), bool(row[1])) if row else (None, False)

    offset_s = 0.0
    clip, is_joined = at(position)
    while is_joined and offset_s > span.start_s and (earlier := at(position - 1))[0]:
        (clip, is_joined), position = earlier, position - 1
        offset_s -= earlier[0].duration_s
    found = []
    while clip and offset_s < span.end_s:
        if clip.path.exists() and span.start_s - offset_s < clip.duration_s:
            found.append(
                Excerpt(
                    clip, Span(max(span.start_s - offset_s, 0.0), span.end_s - offset_s), offset_s
                )
            )
        offset_s, position = offset_s + clip.duration_s, position + 1
        following, is_joined = at(position)
        clip = following if is_joined else None
    return found
