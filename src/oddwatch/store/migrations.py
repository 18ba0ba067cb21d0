"""From each released results format to the next."""

import sqlite3


def _from_1(store: sqlite3.Connection) -> None:
    store.executescript(
        """
        ALTER TABLE clips RENAME TO recordings;
        ALTER TABLE pieces RENAME TO segments;
        ALTER TABLE feedback RENAME TO verdicts;
        ALTER TABLE segments RENAME clip_id TO recording_id;
        ALTER TABLE events RENAME clip_id TO recording_id;
        ALTER TABLE chunks RENAME piece_id TO segment_id;
        ALTER TABLE gaps RENAME piece_id TO segment_id;
        UPDATE settings SET name = 'page' || substr(name, 7) WHERE name GLOB 'taught *';
        UPDATE events SET detail = json_set(detail, '$.damping', detail ->> 'excuse');
        """
    )


_STEPS = (_from_1,)
FORMAT_VERSION = len(_STEPS) + 1


def migrate(store: sqlite3.Connection) -> None:
    """All in one transaction, so that a migration which is killed leaves the store as it was."""
    store.autocommit = True  # or each script would commit
    store.execute("BEGIN IMMEDIATE")
    (version,) = store.execute("PRAGMA user_version").fetchone()  # another may have been first
    for step in _STEPS[version - 1 :]:
        step(store)
    store.executescript(f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT")
    store.autocommit = sqlite3.LEGACY_TRANSACTION_CONTROL
