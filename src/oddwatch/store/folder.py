"""A folder in which oddwatch replaces only what it wrote itself, and only by whole files."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import msgspec

from oddwatch.errors import OddwatchError
from oddwatch.files import exclusive, write_atomically
from oddwatch.paths import as_text

PRIVATE = ".oddwatch"
HIDDEN = f"{PRIVATE}/hidden"
_MANIFEST = "written.json"


class OwnedFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.drafts = path / PRIVATE / "drafts"
        self.kept_aside: list[Path] = []  # our files that someone edited, under their new names
        self._manifest = path / PRIVATE / _MANIFEST
        self._digests: dict[str, list[str]] = {}
        # Without a readable manifest nothing counts as ours, which is the safe side.
        with suppress(FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
            self._digests = msgspec.json.decode(self._manifest.read_bytes())

    def check(self, name: str) -> None:
        if not self._may_replace(name) and not self._was_edited(name):
            raise OddwatchError(
                f"{as_text(self.path / name)} was not written by oddwatch, so it will not be "
                "overwritten. Move it away, or choose another folder."
            )

    def publish(self, files: Mapping[str, Iterable[bytes]]) -> None:
        """All are written out before any is replaced, so a full disk leaves the old ones whole."""
        self.drafts.mkdir(parents=True, exist_ok=True)
        drafts = {name: self.drafts / str(number) for number, name in enumerate(files)}
        try:
            for name, parts in files.items():
                with drafts[name].open("wb") as file:
                    file.writelines(parts)
                self.check(name)
                if self._was_edited(name):
                    self._keep_aside(self.path / name)
                # The old content stays listed too, in case of a crash before the swap.
                old = [_digest(self.path / name)] if (self.path / name).exists() else []
                self._digests[name] = [*old, _digest(drafts[name])]
            self._save()
            for name, draft in drafts.items():
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                draft.replace(self.path / name)
        finally:
            shutil.rmtree(self.drafts, ignore_errors=True)

    def names_under(self, prefix: str) -> set[str]:
        return {n for n in self._digests if n.startswith(prefix) and (self.path / n).exists()}

    def show(self, name: str, *, is_shown: bool) -> None:
        """Put one of our files where it belongs, or out of sight."""
        places = [self.path / name, self.path / HIDDEN / name]
        target, source = places if is_shown else reversed(places)
        if name in self._digests and source.is_file() and not (is_shown and target.exists()):
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)

    def withdraw(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self._digests and self._may_replace(name):
                (self.path / name).unlink(missing_ok=True)
                del self._digests[name]
        self._save()

    def _may_replace(self, name: str) -> bool:
        path = self.path / name
        if not path.resolve().is_relative_to(self.path.resolve()):
            return False
        return not path.exists() or (
            path.is_file() and _digest(path) in self._digests.get(name, ())
        )

    def _was_edited(self, name: str) -> bool:
        path = self.path / name
        is_inside = path.is_file() and path.resolve().is_relative_to(self.path.resolve())
        return name in self._digests and is_inside and not self._may_replace(name)

    def _keep_aside(self, path: Path) -> None:
        names = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
        self.kept_aside.append(path.rename(next(name for name in names if not name.exists())))

    def _save(self) -> None:
        write_atomically(self._manifest, msgspec.json.encode(self._digests))


@contextmanager
def owned_folder(path: Path, names: Iterable[str]) -> Iterator[OwnedFolder]:
    """Lock the folder, having checked that `names` can be written. A job that fails before it
    has written anything leaves no trace."""
    if path.exists() and not path.is_dir():
        raise OddwatchError(f"{as_text(path)} is a file, and the results need a folder.")
    for name in names:
        OwnedFolder(path).check(name)
    existed = path.exists()
    (path / PRIVATE).mkdir(parents=True, exist_ok=True)
    try:
        with exclusive(path / PRIVATE / "lock", path):
            yield OwnedFolder(path)
    finally:
        has_checkpoints = any((path / PRIVATE).glob(".*/checkpoints-*"))
        if not existed and not has_checkpoints and [e.name for e in path.iterdir()] == [PRIVATE]:
            shutil.rmtree(path, ignore_errors=True)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
