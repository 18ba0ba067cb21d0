"""What a recording's path says about its camera."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from oddwatch.errors import UsageError
from oddwatch.footage.names import NamedTime
from oddwatch.paths import as_text

_CHANNEL = re.compile(
    r"(?:(?<![a-z])(?:channel|chn|ch|camera|cam|ipc)[ _-]?|^d)(\d{1,3})(?!\d)", re.I
)
_DATE_FOLDER = re.compile(r"(19|20)\d\d([-_.YMD]?\d\d){0,5}([DH]|[-_ ]?[AP]M)?")
_WORD = re.compile(r"[^\W\d_]{3,}")
_SHORT_NUMBER = re.compile(r"(?<!\d)\d{1,3}(?!\d)")


@dataclass(frozen=True)
class Hint:
    """The path without its times and counters. Files that share one are a series."""

    folders: tuple[str, ...]
    prefix: str = ""  # of the name, before its time or channel
    label: str = ""  # what to call the camera
    channel: int | None = None
    track: int = 1

    @property
    def place(self) -> tuple[object, ...]:
        """Recorders may write one camera's moment twice, but only with other words at the end."""
        return self.folders, self.prefix

    @property
    def unnumbered(self) -> Hint:
        return replace(self, prefix=_SHORT_NUMBER.sub("", self.prefix))

    def names(self, own_name: str) -> list[str]:
        """For its camera, the plainest first."""
        folder = self.folders[-1].strip("/\\") if self.folders else ""
        plain = self.label or folder or "camera"
        names = [plain, self.prefix, own_name, f"{folder}-{self.label or own_name}".strip("-")]
        return [f"{name}-{self.track}" if self.track > 1 else name for name in names if name]


def hint_of(path: Path, named: NamedTime | None, track: int, group_by: str) -> Hint | None:
    """None if `group_by` is an expression that the path does not match."""
    path = path.absolute()
    folders, stem = tuple(map(as_text, path.parent.parts)), as_text(path.stem)
    match group_by:
        case "auto":
            return replace(_guessed(folders, stem, named), track=track)
        case "one":
            return Hint((), label="camera", track=track)
        case "folder":
            return Hint(folders, track=track)
        case "file":
            return Hint((*folders, as_text(path.name)), label=stem, track=track)
    label = _captured(group_by, as_text(path.as_posix()))
    return None if label is None else Hint((), label=label, track=track)


def own_name(path: Path, named: NamedTime | None) -> str:
    """The file's name without its time."""
    before = as_text(named.before if named else path.stem)
    return before.strip("-_ ") if _WORD.search(before) or _CHANNEL.search(before) else ""


def _guessed(folders: tuple[str, ...], stem: str, named: NamedTime | None) -> Hint:
    folders = _without_dates(folders, stem)
    before, after = (as_text(named.before), as_text(named.after)) if named else ("", "")
    prefix = re.sub(r"\d{4,}", "", before).strip("-_ ")
    if channel := _CHANNEL.search(stem):
        # Two recorders both have a channel 1.
        prefix = prefix or "-".join(_WORD.findall(stem[: channel.start()]))
        return Hint(folders, prefix, channel[0].lower(), channel=int(channel[1]))
    in_folder = _CHANNEL.search(folders[-1]) if folders else None
    label = "-".join(_WORD.findall(before) or _WORD.findall(after))
    return Hint(folders, prefix, label, int(in_folder[1]) if in_folder else None)


def _without_dates(folders: tuple[str, ...], stem: str) -> tuple[str, ...]:
    """Below a date, a number is a month, day or hour, or the counter that the file bears too."""
    kept, is_below_date = [], False
    for name in folders:
        is_date = bool(_DATE_FOLDER.fullmatch(name))
        is_below_date |= is_date
        is_counter = name.isdigit() and (len(name) <= 2 or stem.startswith(name))
        if not (is_date or (is_below_date and is_counter)):
            kept.append(name)
    return tuple(kept)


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
