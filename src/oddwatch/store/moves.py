"""Results follow their footage when it is moved or renamed, and make way when it is replaced."""

from collections.abc import Sequence

from oddwatch.store.database import Store
from oddwatch.store.recordings import decode_survey, encode_survey
from oddwatch.video.recording import Recording


def follow_moves(store: Store, found: Sequence[Recording]) -> None:
    """What was replaced may have moved on, as in a rotation, now or by a later scan."""
    with store:
        unknown = [recording for recording in found if not _keeps_its_place(store, recording)]
        for recording in unknown:
            if (row_id := _earlier_self(store, recording)) is not None:
                store.execute("DELETE FROM recordings WHERE location = ?", (recording.location,))
                store.execute(
                    "UPDATE recordings SET location = ?, survey = ?, stamp = NULL WHERE id = ?",
                    (recording.location, encode_survey(recording), row_id),
                )
        _clear_replaced(store)


def _keeps_its_place(store: Store, recording: Recording) -> bool:
    query = "SELECT id, survey FROM recordings WHERE location = ? AND survey NOT NULL"
    row = store.execute(query, (recording.location,)).fetchone()
    if row and not decode_survey(row["survey"]).agrees_with(recording):
        store.execute(
            """UPDATE recordings SET location = location || ' (replaced ' || id || ')',
            source = source || ' (replaced)', stamp = 'replaced' WHERE id = ?""",
            (row["id"],),
        )
        return False
    return bool(row)


def _earlier_self(store: Store, recording: Recording) -> int | None:
    query = "SELECT id, stamp, survey FROM recordings WHERE content_id = ? AND survey NOT NULL"
    gone = []
    for row_id, stamp, survey in store.execute(query, (recording.content_id,)):
        earlier = decode_survey(survey)
        is_same = earlier.agrees_with(recording) and (
            earlier.frame_count == recording.frame_count or bool(earlier.opening_checksums)
        )
        if is_same and (stamp == "replaced" or not earlier.path.exists()):
            gone.append((earlier.path.name != recording.path.name, row_id))
    return min(gone)[1] if gone else None


def _clear_replaced(store: Store) -> None:
    """Only the events that someone marked remain of it."""
    replaced = "(SELECT id FROM recordings WHERE stamp = 'replaced')"
    unmarked = "id NOT IN (SELECT event_id FROM verdicts)"
    store.execute(f"DELETE FROM segments WHERE recording_id IN {replaced}")
    store.execute(f"DELETE FROM events WHERE recording_id IN {replaced} AND {unmarked}")
    store.execute(
        """DELETE FROM recordings WHERE stamp = 'replaced' AND id NOT IN (SELECT recording_id
        FROM events)"""
    )
    store.execute(
        """UPDATE recordings SET problem = NULL, wanted = '[]', duration_s = 0
        WHERE stamp = 'replaced'"""
    )
