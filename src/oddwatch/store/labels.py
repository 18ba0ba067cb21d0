"""The names of tracks. They hang on a track's id, and so outlast any rescan."""

from collections.abc import Sequence

import msgspec

from oddwatch.store.database import Store


def save_label(store: Store, track_id: str, label: str | None, named_by: str) -> None:
    """None records that the detector was unsure. The caller commits."""
    store.execute("REPLACE INTO labels VALUES (?, ?, ?)", (int(track_id, 16), label, named_by))


def label_of(store: Store, track_id: str | None) -> str | None:
    query = "SELECT label FROM labels WHERE track_id = ?"
    row = track_id and store.execute(query, (int(track_id, 16),)).fetchone()
    return row[0] if row else None


def known_labels(store: Store) -> list[str]:
    query = "SELECT DISTINCT label FROM labels WHERE label NOT NULL ORDER BY 1"
    return [label for (label,) in store.execute(query)]


def labels_of(store: Store, tracks: Sequence[int]) -> dict[int, str]:
    query = """SELECT track_id, label FROM labels
        WHERE track_id IN (SELECT value FROM json_each(?)) AND label NOT NULL"""
    return dict(store.execute(query, (msgspec.json.encode(tracks).decode(),)).fetchall())


def count_unsure(store: Store) -> int:
    return int(store.execute("SELECT count(*) FROM labels WHERE label IS NULL").fetchone()[0])
