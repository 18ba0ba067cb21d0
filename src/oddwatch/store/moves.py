"""Results follow their footage when it is moved or renamed, and make way when it is replaced."""

from collections.abc import Sequence

from oddwatch.store.database import Store
from oddwatch.store.recordings import decode_survey, encode_survey
from oddwatch.video.recording import Recording


def follow_moves(store: Store, found: Sequence[Recording]) -> None:
    with store:
        replaced = [row_id for recording in found if (row_id := _vacate(store, recording))]
        for recording in found:
            if (row_id := _earlier_self(store, recording, replaced)) is not None:
                store.execute("DELETE FROM recordings WHERE location = ?", (recording.location,))
                query = "UPDATE recordings SET location = ? WHERE id = ?"
                store.execute(query, (recording.location, row_id))
                replaced = [other for other in replaced if other != row_id]
        for row_id in replaced:
            _retire(store, row_id)


def _vacate(store: Store, recording: Recording) -> int | None:
    """If other footage lay at its path before, that may have moved on, as in a rotation."""
    query = """UPDATE recordings SET location = location || ' (replaced ' || id || ')'
        WHERE location = ? AND content_id != ? RETURNING id"""
    row = store.execute(query, (recording.location, recording.content_id)).fetchone()
    return row[0] if row else None


def _earlier_self(store: Store, recording: Recording, replaced: list[int]) -> int | None:
    query = "SELECT 1 FROM recordings WHERE location = ? AND survey NOT NULL"
    if store.execute(query, (recording.location,)).fetchone():
        return None
    query = "SELECT id, survey FROM recordings WHERE content_id = ? AND survey NOT NULL ORDER BY id"
    rows = [
        (row_id, decode_survey(survey))
        for row_id, survey in store.execute(query, (recording.content_id,))
    ]
    gone = (
        (earlier.path.name != recording.path.name, row_id)
        for row_id, earlier in rows
        if _goes_on(earlier, recording) and (row_id in replaced or not earlier.path.exists())
    )
    if best := min(gone, default=None):
        store.execute(
            "UPDATE recordings SET survey = ? WHERE id = ?", (encode_survey(recording), best[1])
        )
    return best[1] if best else None


def _goes_on(earlier: Recording, later: Recording) -> bool:
    """Whether it is the same footage, perhaps with more at its end."""
    if earlier.frame_count == later.frame_count:
        return later.is_folder or earlier.checksum == later.checksum
    marks = earlier.bookmarks
    return bool(marks) and later.bookmarks[: len(marks)] == marks


def _retire(store: Store, row_id: int) -> None:
    """Only the events that someone marked remain of it."""
    store.execute("DELETE FROM segments WHERE recording_id = ?", (row_id,))
    store.execute(
        "DELETE FROM events WHERE recording_id = ? AND id NOT IN (SELECT event_id FROM verdicts)",
        (row_id,),
    )
    store.execute(
        "DELETE FROM recordings WHERE id = ? AND id NOT IN (SELECT recording_id FROM events)",
        (row_id,),
    )
    store.execute(
        """UPDATE recordings SET survey = NULL, problem = NULL, wanted = '[]', duration_s = 0
        WHERE id = ?""",
        (row_id,),
    )
