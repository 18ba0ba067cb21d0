"""Sorting recordings into cameras, by name, path and picture."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from oddwatch.errors import UsageError
from oddwatch.features.glance import FEATURELESS_CONTRAST, Glance, light_ratio, likeness
from oddwatch.footage.recording import JOIN_WITHIN_S, Camera, Link, Recording
from oddwatch.footage.wallclock import split_at_time
from oddwatch.paths import as_text, natural_order, slug
from oddwatch.video.frames import same_shape

EXEMPLARS = 16
_CHANNEL = re.compile(
    r"(?:(?<![a-z])(?:channel|chn|ch|camera|cam|ipc)[ _-]?|^d)(\d{1,3})(?!\d)", re.I
)
_DATE_FOLDER = re.compile(r"(19|20)\d\d([-_.]?\d\d){0,5}")
_WORD = re.compile(r"[^\W\d_]{3,}")
_SAME_VIEW = 0.22
_INCOMPARABLE_LIGHT = 2.5


@dataclass(frozen=True)
class _Key:
    """What the path says. Recordings with different keys are different cameras."""

    folders: tuple[str, ...]
    label: str
    is_certain: bool  # if not, the pictures may still split it


@dataclass
class _Group:
    name: str
    key: _Key
    recordings: list[Recording] = field(default_factory=list)
    exemplars: deque[tuple[Recording, Glance]] = field(
        default_factory=lambda: deque(maxlen=EXEMPLARS)
    )

    def fit(self, recording: Recording, glance: Glance) -> float:
        """Zero if the recording cannot be this camera's."""
        latest = self.exemplars[-1][0]
        if not same_shape(latest.clip.aspect, recording.clip.aspect):
            return 0.0
        if self.key.is_certain:
            return 1.0
        if _are_simultaneous(latest, recording):
            return 0.0
        best = max(likeness(glance.outlines, other.outlines) for _, other in self.exemplars)
        if best >= _SAME_VIEW:
            return best
        # A black first frame, or night against day, is no proof of another camera.
        is_comparable = any(_are_comparable(glance, other) for _, other in self.exemplars)
        return 0.1 if not is_comparable or recording.link_from(latest) is Link.CERTAIN else 0.0


def group(
    recordings: Sequence[Recording], group_by: str, known: Iterable[Camera] = ()
) -> list[Camera]:
    """`known` are the cameras of earlier runs, which keep their names."""
    groups = []
    for camera in known:
        groups.append(
            _Group(camera.name, _key(camera.recordings[-1].clip.path, group_by, strict=False))
        )
        groups[-1].exemplars.extend((r, Glance.at(r.clip.preview)) for r in camera.recordings)
    for recording in in_order(recordings):
        key, glance = _key(recording.clip.path, group_by), Glance.at(recording.clip.preview)
        fits = [(other.fit(recording, glance), other) for other in groups if other.key == key]
        fit, home = max(fits, key=lambda pair: pair[0], default=(0.0, None))
        if home is None or not fit:
            home = _Group(_name(recording, key, {slug(g.name).lower() for g in groups}), key)
            groups.append(home)
        home.recordings.append(recording)
        home.exemplars.append((recording, glance))
    cameras = [Camera(g.name, tuple(g.recordings)) for g in groups if g.recordings]
    return sorted(cameras, key=lambda camera: natural_order(camera.name))


def likely_camera(path: Path, cameras: Sequence[Camera], group_by: str) -> str | None:
    """For a file with no picture to go by."""
    key = _key(path, group_by, strict=False)
    names = (c.name for c in cameras if _key(c.recordings[0].clip.path, group_by) == key)
    return next(names, cameras[0].name if len(cameras) == 1 else None)


def in_order(recordings: Iterable[Recording]) -> list[Recording]:
    return sorted(recordings, key=lambda r: (r.clock_s or 0.0, natural_order(r.location)))


def _key(path: Path, group_by: str, *, strict: bool = True) -> _Key:
    path = path.absolute()
    folders, stem = tuple(map(as_text, path.parent.parts)), as_text(path.stem)
    if group_by == "one":
        return _Key((), "camera", True)
    if group_by == "folder":
        return _Key(folders, "", True)
    if group_by == "file":
        return _Key((*folders, as_text(path.name)), stem, True)
    if group_by != "auto":
        label = _captured(group_by, as_text(path.as_posix()))
        if label is None and strict:
            raise UsageError(f"--group-by {group_by} does not match {as_text(path)}.")
        return _Key((), label or "", True)
    folders = _without_dates(folders)
    if channel := _CHANNEL.search(stem):
        # Two recorders both have a channel 1.
        words = _WORD.findall(stem[: channel.start()])
        return _Key((*folders, *words), channel[0].lower(), True)
    before, after = split_at_time(stem) or ("", "")
    return _Key(folders, "-".join(_WORD.findall(before) or _WORD.findall(after)), False)


def _captured(pattern: str, text: str) -> str | None:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise UsageError(f"--group-by {pattern} is not a regular expression: {error}.") from error
    if not expression.groups:
        raise UsageError(
            "--group-by takes auto, one, folder, file, or a regular expression whose first "
            f"group is the camera's name; got {pattern!r}."
        )
    match = expression.search(text)
    return match[1] if match else None


def _without_dates(folders: tuple[str, ...]) -> tuple[str, ...]:
    """Below a date, a one- or two-digit folder is a month, day or hour."""
    kept, is_below_date = [], False
    for name in folders:
        is_below_date |= bool(_DATE_FOLDER.fullmatch(name))
        if not (is_below_date and (_DATE_FOLDER.fullmatch(name) or re.fullmatch(r"\d\d?", name))):
            kept.append(name)
    return tuple(kept)


def own_name(recording: Recording) -> str:
    """The file's name without its time."""
    stem = as_text(recording.clip.path.stem)
    before, _ = split_at_time(stem) or (stem, "")
    return before.strip("-_ ") if _WORD.search(before) or _CHANNEL.search(before) else ""


def _name(recording: Recording, key: _Key, taken: set[str]) -> str:
    folder = key.folders[-1].strip("/\\") if key.folders else ""
    first = key.label or folder or "camera"
    second = f"{folder}-{key.label or own_name(recording)}".strip("-") or first
    choices = (first, second, *(f"{first}-{n}" for n in range(2, len(taken) + 3)))
    return next(name for name in choices if slug(name).lower() not in taken)


def _are_simultaneous(first: Recording, second: Recording) -> bool:
    """Two files that cover the same time under different names are two cameras."""
    names = [split_at_time(r.clip.path.stem) for r in (first, second)]
    if first.clock_s is None or second.clock_s is None or not names[0] or not names[1]:
        return False
    overlap_s = first.clock_s + first.clip.duration_s - second.clock_s
    differ = names[0][0] != names[1][0] or first.clip.path.parent != second.clip.path.parent
    return differ and overlap_s > JOIN_WITHIN_S and second.clock_s >= first.clock_s


def _are_comparable(first: Glance, second: Glance) -> bool:
    has_features = min(first.contrast, second.contrast) >= FEATURELESS_CONTRAST
    return has_features and light_ratio(first.brightness, second.brightness) < _INCOMPARABLE_LIGHT
