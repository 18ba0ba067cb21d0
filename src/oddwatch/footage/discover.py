"""Finding what may be footage under the paths that were named."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from oddwatch.errors import FootageError, UsageError
from oddwatch.paths import as_text, natural_order
from oddwatch.video import reader
from oddwatch.video.clip import Clip
from oddwatch.video.container import NotVideoError
from oddwatch.video.framefolder import PICTURE_SUFFIXES, numbered_pictures

STORE_NAME = "oddwatch.db"  # marks a results folder, whose clips are not footage
# Content decides what is video. A name only decides whether failing to open is worth reporting.
_VIDEO_SUFFIX = re.compile(
    r"\.(mp4|m4v|mov|mkv|webm|avi|m?2?ts|mpe?g|dav|h?26[45]|hevc|flv|wmv|asf|3gp|mjpe?g|vob)", re.I
)
_MASK_FOLDER = re.compile(r"(.+)[_-](gt|masks?)", re.I)


@dataclass(frozen=True)
class Candidate:
    path: Path
    was_named: bool  # by the user, as opposed to found in a folder

    @property
    def location(self) -> str:
        """The same from any working directory."""
        return as_text(self.path.absolute())

    @property
    def claims_to_be_video(self) -> bool:
        return (
            self.was_named or self.path.is_dir() or bool(_VIDEO_SUFFIX.fullmatch(self.path.suffix))
        )

    def stamp(self, fps: float | None) -> str:
        """Changes when the file does. Folders have none: their frames are checked each time."""
        if self.path.is_dir():
            return ""
        stat = self.path.stat()
        return f"{stat.st_size} {stat.st_mtime} {fps}"


@dataclass(frozen=True)
class Unreadable:
    candidate: Candidate
    reason: str


def discover(paths: Sequence[Path]) -> list[Candidate]:
    if not paths:
        raise UsageError("No footage was given.")
    found: dict[Path, Candidate] = {}
    for path in paths:
        if path.is_dir():
            candidates = [Candidate(inner, was_named=False) for inner in _walk(path, frozenset())]
            if not candidates:
                raise FootageError(f"{as_text(path)} holds no video files or numbered frames.")
        elif path.is_file():
            candidates = [Candidate(path, was_named=True)]
        else:
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise FootageError(f"{as_text(path)} {problem}.")
        for candidate in candidates:
            found.setdefault(candidate.path.resolve(), candidate)
    return list(found.values())


def examine(candidate: Candidate, fps: float | None) -> Clip | Unreadable | None:
    """None is a stray file that never claimed to be video."""
    try:
        return reader.probe(candidate.path, fps)
    except FootageError as error:
        is_stray = isinstance(error, NotVideoError) and not candidate.claims_to_be_video
        return None if is_stray else Unreadable(candidate, str(error))


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        return  # a link back up
    try:
        entries = sorted(folder.iterdir(), key=lambda path: natural_order(path.name))
    except OSError:
        yield folder  # examining it reports why
        return
    entries = [path for path in entries if not path.name.startswith(".")]
    names = {path.name for path in entries}
    if STORE_NAME in names and above:
        return
    others = [path for path in entries if path.suffix.lower() not in PICTURE_SUFFIXES]
    video_count = sum(bool(_VIDEO_SUFFIX.fullmatch(path.suffix)) for path in others)
    # Recorders keep a snapshot or two beside each video.
    if len(entries) > len(others) and len(numbered_pictures(folder)) > max(1, 8 * video_count):
        yield folder
    for path in others:
        if path.is_file():
            yield path
        elif path.is_dir() and not _is_ours_or_masks(path.name, names):
            yield from _walk(path, above | {real})


def _is_ours_or_masks(name: str, siblings: set[str]) -> bool:
    if STORE_NAME in siblings and name in ("clips", "evidence"):
        return True
    masks = _MASK_FOLDER.fullmatch(name)
    return bool(masks and any(Path(other).stem == masks[1] for other in siblings))
