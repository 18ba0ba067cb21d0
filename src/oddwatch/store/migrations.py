"""From each released results format to the next."""

import sqlite3
from importlib.resources import files

from oddwatch.store.format_1 import migrate_1

_STEPS = (migrate_1,)
FORMAT_VERSION = len(_STEPS) + 1


def migrate(store: sqlite3.Connection) -> None:
    """All in one transaction, so that a migration which is killed leaves the store as it was."""
    store.autocommit = True  # or each script would commit
    store.execute("BEGIN IMMEDIATE")
    (version,) = store.execute("PRAGMA user_version").fetchone()  # another may have been first
    for step in _STEPS[version - 1 :]:
        step(store)
    if version == 1:
        store.executescript(script("totals"))
    store.executescript(f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT")
    store.autocommit = sqlite3.LEGACY_TRANSACTION_CONTROL


def script(name: str) -> str:
    return (files(__package__) / f"{name}.sql").read_text("utf-8")
