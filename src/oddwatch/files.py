"""Files: written whole or not at all, by one writer at a time, and read as text."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer
import filelock

from oddwatch.errors import BusyError, OddwatchError
from oddwatch.paths import as_text

SIGNATURE = "Made by oddwatch"  # in the metadata of pictures and videos
UNICODE = ("utf_8", "utf_16")


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".oddwatch-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        error.filename = as_text(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_new_or_own(path: Path, content: bytes) -> None:
    """Replace an existing picture or video only if it carries our signature."""
    if path.exists():
        with path.open("rb") as file:
            if SIGNATURE.encode() not in file.read(4 << 20):
                raise OddwatchError(
                    f"{as_text(path)} exists and is not oddwatch's, so it will not be overwritten."
                )
    write_atomically(path, content)


@contextmanager
def exclusive(lock_file: Path, guarded: Path) -> Iterator[None]:
    try:
        lock = filelock.FileLock(lock_file).acquire(blocking=False)
    except filelock.Timeout:
        raise BusyError(
            f"Another oddwatch is writing to {as_text(guarded)}. Wait for it to finish."
        ) from None
    with lock:
        yield


def read_text(path: Path, encodings: tuple[str, ...] = (*UNICODE, "cp1252")) -> str:
    """Empty if the file is text in none of the encodings."""
    matches = charset_normalizer.from_path(path, cp_isolation=list(encodings), threshold=1.0)
    # Its own ranking misreads short files that are perfectly good UTF-8.
    return str(min(matches, key=lambda match: match.encoding != "utf_8", default=""))
