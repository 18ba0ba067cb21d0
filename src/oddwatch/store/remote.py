"""Results at an fsspec URL. SQLite needs a local disk, so the work is done in a copy."""

import hashlib
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.files import exclusive
from oddwatch.footage.discover import STORE_NAME
from oddwatch.paths import StrPath, cache_home, is_remote, locate, reaching
from oddwatch.store.folder import HIDDEN, PRIVATE

_SHARED = (
    "*.model",
    STORE_NAME,
    f"{PRIVATE}/written.json",
    "*.html",
    "*.json",
    "*.csv",
    "clips/*",
    f"{HIDDEN}/clips/*",
    "evidence/**/*",
)
_VERSION = f"{PRIVATE}/version"


@contextmanager
def local_copy(output: StrPath) -> Iterator[Path]:
    """The copy is kept in the user's cache, so that a run which is killed resumes from it."""
    remote = locate(output)
    if not is_remote(remote):
        yield remote
        return
    local = cache_home() / "oddwatch" / hashlib.sha256(str(remote).encode()).hexdigest()[:16]
    (local / PRIVATE).mkdir(parents=True, exist_ok=True)
    with exclusive(local / PRIVATE / "remote-lock", remote):
        version = _version(remote)
        if version != _version(local) or not (local / STORE_NAME).exists():
            _download(remote, local, version)
        before = set(_names(local))
        yield local
        if _version(remote) != version:
            raise OddwatchError(
                f"Another oddwatch wrote to {remote} meanwhile. "
                "Run the command again to add to its results."
            )
        _upload(local, remote, before - set(_names(local)))


def _version(folder: Path) -> bytes:
    if is_remote(folder):
        folder.fs.invalidate_cache()  # type: ignore[attr-defined]
    with reaching(folder):
        return (folder / _VERSION).read_bytes() if (folder / _VERSION).exists() else b""


def _names(folder: Path) -> list[str]:
    found = (path for pattern in _SHARED for path in folder.glob(pattern) if path.is_file())
    return ["/".join(path.parts[len(folder.parts) :]) for path in found]


def _download(remote: Path, local: Path, version: bytes) -> None:
    for name in (*_names(local), f"{STORE_NAME}-wal", f"{STORE_NAME}-shm", _VERSION):
        (local / name).unlink(missing_ok=True)
    for name in _names(remote):
        (local / name).parent.mkdir(parents=True, exist_ok=True)
        _copy(remote / name, local / name)
    (local / _VERSION).write_bytes(version)


def _upload(local: Path, remote: Path, withdrawn: set[str]) -> None:
    there = set(_names(remote))
    for name in _names(local):
        is_media = name.startswith(("clips/", "evidence/"))  # named after its content
        if not (is_media and name in there):
            _copy(local / name, remote / name)
    for name in there & withdrawn:
        (remote / name).unlink()
    version = secrets.token_hex(8).encode()
    for folder in (remote, local):
        (folder / _VERSION).write_bytes(version)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as reading, target.open("wb") as writing:
        shutil.copyfileobj(reading, writing)
