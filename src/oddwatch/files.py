"""Files: written whole or not at all, by one writer at a time, and read as text."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import charset_normalizer
import filelock

from oddwatch.errors import BusyError, OddwatchError
from oddwatch.paths import as_text

SIGNATURE = "Made by oddwatch"  # in the metadata of pictures and videos
UNICODE = ("utf_8", "utf_16")


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """What is written to the draft replaces `path`, unless anything fails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".oddwatch-{secrets.token_hex(8)}.part")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(AttributeError):  # PyAV's errors have no name to set
            error.filename = as_text(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with drafted(path) as draft:
        draft.write_bytes(content)


def check_new_or_own(path: Path) -> None:
    """An existing picture or video may be replaced only if it carries our signature."""
    if path.exists():
        with path.open("rb") as file:
            if SIGNATURE.encode() not in file.read(4 << 20):
                raise OddwatchError(
                    f"{as_text(path)} exists and is not oddwatch's, so it will not be overwritten."
                )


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


def file_stamp(path: Path) -> tuple[int, int, int] | None:
    """It changes when the file does. None if there is none."""
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None
