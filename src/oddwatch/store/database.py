"""The SQLite file that is the record of every scan and watch. All else is exported from it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from oddwatch.errors import OddwatchError, cause_of
from oddwatch.footage.discover import STORE_NAME
from oddwatch.footage.wallclock import Clock
from oddwatch.paths import as_text
from oddwatch.store.chunks import DamagedChunkError, unpack
from oddwatch.store.migrations import FORMAT_VERSION, migrate, script
from oddwatch.wording import counted

type Store = sqlite3.Connection

_APPLICATION_ID = int.from_bytes(b"ODDW")


@contextmanager
def open_store(folder: Path, *, create: bool = False) -> Iterator[Store]:
    path = folder / STORE_NAME
    if not create and not path.is_file():
        raise OddwatchError(f"{as_text(folder)} holds no oddwatch results.")
    is_new, is_empty = not path.exists(), False
    try:
        with closing(sqlite3.connect(path, timeout=30, check_same_thread=False)) as store:
            store.row_factory = sqlite3.Row
            _prepare(store, path)
            try:
                yield store
            except DamagedChunkError as error:
                store.rollback()
                raise OddwatchError(
                    f"{as_text(path)} had {counted(_set_aside_damage(store), 'garbled block')} of "
                    "scores, now listed as gaps. Try again; a scan redoes them from the footage."
                ) from error
            except BaseException:
                is_empty = is_new and not has_recordings(store)
                raise
    except sqlite3.DatabaseError as error:
        raise OddwatchError(f"{as_text(path)} cannot be used: {cause_of(error)}.") from error
    except msgspec.DecodeError as error:
        raise OddwatchError(f"{as_text(path)} is damaged: {error}.") from error
    finally:
        if is_empty:
            path.unlink()


def setting(store: Store, name: str) -> str | None:
    row = store.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return row["value"] if row else None


def set_setting(store: Store, name: str, value: str | None) -> None:
    with store:
        store.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))


def clear_setting(store: Store, name: str, value: str) -> None:
    """Unless it has since been given another value. The caller commits."""
    store.execute("DELETE FROM settings WHERE name = ? AND value = ?", (name, value))


def clock_of(store: Store) -> Clock:
    return Clock.of(setting(store, "timezone"))


def _set_aside_damage(store: Store) -> int:
    query = """SELECT chunks.id, segment_id, chunks.start_s, chunks.end_s, packed
        FROM segments JOIN chunks ON segment_id = segments.id
        JOIN samples ON chunk_id = chunks.id"""
    damaged = []
    for *place, packed in store.execute(query):
        try:
            unpack(packed)
        except DamagedChunkError:
            damaged.append(place)
    with store:
        for chunk_id, segment_id, start_s, end_s in damaged:
            store.execute("DELETE FROM chunks WHERE id = ?", (chunk_id,))
            store.execute(
                "INSERT INTO gaps VALUES (?, 'damaged', ?, ?)", (segment_id, start_s, end_s)
            )
            store.execute("UPDATE segments SET key = '' WHERE id = ?", (segment_id,))
    return len(damaged)


def _prepare(store: Store, path: Path) -> None:
    def pragma(name: str) -> int:
        return int(store.execute(f"PRAGMA {name}").fetchone()[0])

    if pragma("schema_version") == 0:
        schema = script("schema") + script("totals")
        marks = (
            f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
        )
        store.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {marks} {schema} COMMIT;")
    if pragma("application_id") != _APPLICATION_ID:
        raise OddwatchError(
            f"{as_text(path)} is another program's database. Choose another folder."
        )
    if (version := pragma("user_version")) > FORMAT_VERSION:
        raise OddwatchError(
            f"{as_text(path)} has results format {version}, and this oddwatch reads up to "
            f"{FORMAT_VERSION}. Upgrade oddwatch."
        )
    if version < FORMAT_VERSION:
        try:
            migrate(store)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
                raise
            _read_from_memory(store)
    store.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL;")
    store.execute("PRAGMA recursive_triggers = ON")  # or REPLACE would leave old rows counted


def has_recordings(store: Store) -> bool:
    return bool(store.execute("SELECT 1 FROM recordings").fetchone())


def _read_from_memory(store: Store) -> None:
    """A store that may not be written is migrated as a copy."""
    if store.in_transaction:
        store.execute("ROLLBACK")
    content = bytearray(store.serialize())
    content[18:20] = b"\1\1"  # SQLite opens no database in memory that says it has a WAL
    store.deserialize(content)
    migrate(store)
    store.execute("PRAGMA query_only = ON")
