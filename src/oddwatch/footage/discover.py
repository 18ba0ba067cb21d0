"""Finding what may be footage under the paths that were named."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from oddwatch.errors import FootageError, UsageError
from oddwatch.paths import as_text, natural_order, reaching
from oddwatch.video import reader
from oddwatch.video.container import NoPicturesError, NotVideoError
from oddwatch.video.framefolder import PICTURE_SUFFIXES, numbered_pictures
from oddwatch.video.recording import Recording, track_name

STORE_NAME = "oddwatch.db"  # marks a results folder, whose clips are not footage
# Content decides what is video. A name only decides whether failing to open is worth reporting.
_VIDEO_SUFFIX = re.compile(
    r"\.(mp4|m4[sv]|mov|mkv|webm|avi|m?2?ts|mpe?g|dav|h?26[45]|hevc|flv|wmv|asf|3gp|mjpe?g|vob)",
    re.I,
)
_MASK_FOLDER = re.compile(r"(.+)[_-](gt|masks?)", re.I)


_SURVEY_VERSION = 3  # a stored survey of another version is made again


@dataclass(frozen=True)
class Candidate:
    path: Path
    was_named: bool  # by the user, as opposed to found in a folder
    track: int | None = None  # None stands for the first, and leads to the others

    @property
    def source(self) -> str:
        return track_name(self.path, self.track or 1)

    @property
    def location(self) -> str:
        """The same from any working directory."""
        return track_name(self.path.absolute(), self.track or 1)

    @property
    def claims_to_be_video(self) -> bool:
        return (
            self.was_named or self.path.is_dir() or bool(_VIDEO_SUFFIX.fullmatch(self.path.suffix))
        )

    def stamp(self, fps: float | None) -> str:
        """Changes when the file does. Folders have none: their frames are checked each time."""
        with suppress(OSError):  # probing it reports why
            if self.path.is_file():
                stat = self.path.stat()
                return f"{stat.st_size} {stat.st_mtime} {fps} {_SURVEY_VERSION}"
        return ""


@dataclass(frozen=True)
class Unreadable:
    candidate: Candidate
    reason: str


def discover(paths: Sequence[Path]) -> list[Candidate]:
    if not paths:
        raise UsageError("No footage was given.")
    found: dict[tuple[Path, int], Candidate] = {}
    for path in paths:
        with reaching(path):
            candidates = _named(path)
        for candidate in candidates:
            found.setdefault((candidate.path.resolve(), candidate.track or 1), candidate)
    return list(found.values())


def probe_candidate(candidate: Candidate, fps: float | None) -> Recording | Unreadable | None:
    """None is a stray file that never claimed to be video."""
    try:
        return reader.probe(candidate.path, fps, candidate.track or 1)
    except FootageError as error:
        is_stray = isinstance(error, NotVideoError) and not candidate.claims_to_be_video
        is_part = isinstance(error, NoPicturesError)
        return None if is_stray or is_part else Unreadable(candidate, str(error))


def _named(path: Path) -> list[Candidate]:
    if path.is_dir():
        if candidates := [Candidate(inner, was_named=False) for inner in _walk(path)]:
            return candidates
        raise FootageError(f"{as_text(path)} holds no video files or numbered frames.")
    if path.is_file() or path.is_symlink():
        return [Candidate(path, was_named=True)]
    if (track := re.fullmatch(r"(.+)#([1-9][0-9]?)", path.name)) and path.with_name(
        track[1]
    ).is_file():
        return [Candidate(path.with_name(track[1]), was_named=True, track=int(track[2]))]
    problem = "is not a regular file" if path.exists() else "does not exist"
    raise FootageError(f"{as_text(path)} {problem}.")


def _walk(top: Path) -> Iterator[Path]:
    """Depth first and in natural order, to any depth."""
    waiting, seen = [top], set()
    while waiting:
        path = waiting.pop()
        if not path.is_dir():
            yield path
        elif (real := path.resolve()) not in seen:  # or it is a link to where we have been
            seen.add(real)
            try:
                holds_frames, others = _look_into(path, is_top=path is top)
            except OSError:
                holds_frames, others = True, []  # probing it reports why
            if holds_frames:
                yield path
            waiting += reversed(others)


def _look_into(folder: Path, *, is_top: bool) -> tuple[bool, list[Path]]:
    """Whether it is a folder of frames, and what else it holds."""
    entries = sorted(folder.iterdir(), key=lambda path: natural_order(path.name))
    entries = [path for path in entries if not path.name.startswith(".")]
    names = {path.name for path in entries}
    if STORE_NAME in names and not is_top:
        return False, []
    others = [path for path in entries if path.suffix.lower() not in PICTURE_SUFFIXES]
    video_count = sum(bool(_VIDEO_SUFFIX.fullmatch(path.suffix)) for path in others)
    # Recorders keep a snapshot or two beside each video.
    holds_frames = len(entries) > len(others) and len(numbered_pictures(folder)) > max(
        1, 8 * video_count
    )
    return holds_frames, [
        p for p in others if not (_is_ours_or_masks(p.name, names) and p.is_dir())
    ]


def _is_ours_or_masks(name: str, siblings: set[str]) -> bool:
    if STORE_NAME in siblings and name in ("clips", "evidence", "changes"):
        return True
    masks = _MASK_FOLDER.fullmatch(name)
    return bool(masks and any(Path(other).stem == masks[1] for other in siblings))
