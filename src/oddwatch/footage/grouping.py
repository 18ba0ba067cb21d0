"""Sorting recordings into cameras. The pictures decide, and names are hints.

Files that are named alike are one camera unless their views differ. Such series are then joined
if they show the same view, unless something proves that they are two.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from oddwatch.errors import UsageError
from oddwatch.features.appearance import FEATURELESS_CONTRAST, Appearance, light_ratio, likeness
from oddwatch.footage.camera import JOIN_WITHIN_S, Camera, DatedRecording, Link
from oddwatch.footage.hints import Hint, hint_of, own_name
from oddwatch.footage.names import time_in_path
from oddwatch.footage.selection import Footage
from oddwatch.paths import natural_order, slug
from oddwatch.video.frames import Span, merged, same_shape

EXEMPLARS = 16
# On real footage, different views stayed under 0.17 and one view's files over 0.4.
_NOT_ANOTHER_VIEW, _SAME_VIEW, _NOTHING_NEW = 0.22, 0.35, 0.6
_INCOMPARABLE_LIGHT = 2.5
_SIMULTANEOUS_SHARE = 0.5


@dataclass(frozen=True)
class Known:
    """The cameras of earlier runs, which keep their names."""

    cameras: Sequence[Camera] = ()  # each with a few recordings, to be recognised by
    homes: Mapping[str, str] = field(default_factory=dict)  # by location, for files that stay put


@dataclass(eq=False)
class _Group:
    name: str | None  # None until it is named, if it is new
    latest: DatedRecording
    hints: list[Hint] = field(default_factory=list)
    recordings: list[DatedRecording] = field(default_factory=list)
    views: list[Appearance] = field(default_factory=list)

    def add(self, recording: DatedRecording, hint: Hint, views: Sequence[Appearance]) -> None:
        self.recordings.append(recording)
        self.remember(recording, hint, views)

    def remember(self, recording: DatedRecording, hint: Hint, views: Sequence[Appearance]) -> None:
        self.latest = recording
        if hint not in self.hints:
            self.hints.append(hint)
        self._see(views)

    def absorb(self, other: _Group) -> None:
        self.hints += [hint for hint in other.hints if hint not in self.hints]
        self.recordings += other.recordings
        self._see(other.views)

    def likeness(self, views: Sequence[Appearance]) -> float:
        pairs = ((one, other) for one in views for other in self.views)
        return max((likeness(one.outlines, other.outlines) for one, other in pairs), default=0.0)

    def fit(self, recording: DatedRecording, views: Sequence[Appearance]) -> float:
        """For a recording of the same series. Zero if it shows another view."""
        if (best := self.likeness(views)) >= _NOT_ANOTHER_VIEW:
            return best
        # A black picture, or night against day, is no proof of another camera.
        is_comparable = any(_are_comparable(one, other) for one in views for other in self.views)
        return (
            0.1 if not is_comparable or recording.link_from(self.latest) is Link.BY_CLOCK else 0.0
        )

    def _see(self, views: Sequence[Appearance]) -> None:
        for view in views:
            if self.likeness([view]) < _NOTHING_NEW:
                self.views = [*self.views[1 - EXEMPLARS :], view]


def group(
    recordings: Sequence[DatedRecording], group_by: str, known: Known, *, is_one_file: bool
) -> list[Camera]:
    """One file that was named on its own lends its camera its name."""
    groups = _series(recordings, group_by, known)
    if group_by == "auto":
        groups = _joined(groups)
    _name(groups, is_alone=is_one_file and group_by == "auto")
    cameras = [Camera.in_order(g.name or "", g.recordings) for g in groups if g.recordings]
    return sorted(cameras, key=lambda camera: natural_order(camera.name))


def likely_camera(path: Path, cameras: Sequence[Camera], request: Footage) -> str | None:
    """For a file with no picture to go by."""
    named, group_by = None, request.group_by
    with suppress(UsageError):
        named = time_in_path(path, is_folder=False, name_format=request.name_format)
    hint = hint_of(path, named, 1, group_by)
    names = (c.name for c in cameras if any(_hint(r, group_by) == hint for r in c.recordings))
    return next(names, cameras[0].name if len(cameras) == 1 else None)


def _hint(recording: DatedRecording, group_by: str) -> Hint | None:
    return hint_of(recording.path, recording.named, recording.track, group_by)


def _views(recording: DatedRecording) -> list[Appearance]:
    return [Appearance.at(preview) for preview in recording.previews]


def _series(recordings: Sequence[DatedRecording], group_by: str, known: Known) -> list[_Group]:
    groups = [_Group(camera.name, camera.recordings[-1]) for camera in known.cameras]
    by_name, by_hint = {g.name: g for g in groups}, defaultdict[Hint, list[_Group]](list)

    def list_under(hint: Hint, home: _Group) -> None:
        if home not in by_hint[hint]:
            by_hint[hint].append(home)

    for earlier, camera in zip(groups, known.cameras, strict=True):
        for recording in camera.recordings:
            if hint := _hint(recording, group_by):
                earlier.remember(recording, hint, _views(recording))
                list_under(hint, earlier)
    for recording in Camera.in_order("", recordings).recordings:
        if (hint := _hint(recording, group_by)) is None:
            raise UsageError(f"--group-by {group_by} does not match {recording.source}.")
        views, home = _views(recording), by_name.get(known.homes.get(recording.location, ""))
        if home is None or not _same_shape(home.latest, recording):
            alike = [g for g in by_hint[hint] if _same_shape(g.latest, recording)]
            fits = {g: g.fit(recording, views) if group_by == "auto" else 1.0 for g in alike}
            home = max(filter(fits.get, alike), key=fits.__getitem__, default=None)
        if home is None:
            groups.append(home := _Group(None, recording))
        home.add(recording, hint, views)
        list_under(hint, home)
    return groups


def _joined(series: list[_Group]) -> list[_Group]:
    cameras: list[_Group] = []
    for one in series:
        alike = {other: other.likeness(one.views) for other in cameras if one.name is None}
        likeliest = sorted((g for g in alike if alike[g] >= _SAME_VIEW), key=alike.__getitem__)
        if home := next((g for g in reversed(likeliest) if not _are_two(g, one)), None):
            home.absorb(one)
        else:
            cameras.append(one)
    return cameras


def _are_two(first: _Group, second: _Group) -> bool:
    """Cameras may look alike, as two in one corridor do, or a main stream and its substream."""
    if not _same_shape(first.latest, second.latest):
        return True
    are_series = min(len(first.recordings), len(second.recordings)) > 1
    for one, other in ((one, other) for one in first.hints for other in second.hints):
        channels = {one.channel, other.channel} - {None}
        is_numbered = are_series and one != other and one.unnumbered == other.unnumbered
        if len(channels) > 1 or one.track != other.track or is_numbered:
            return True
    shares_a_place = {h.place for h in first.hints} & {h.place for h in second.hints}
    return not shares_a_place and _are_simultaneous(first, second)


def _are_simultaneous(first: _Group, second: _Group) -> bool:
    def covered_s(*groups: _Group) -> float:
        return sum(span.end_s - span.start_s for span in merged(_spans(groups)))

    shared_s = covered_s(first) + covered_s(second) - covered_s(first, second)
    shorter_s = min(covered_s(first), covered_s(second))
    return shared_s > max(_SIMULTANEOUS_SHARE * shorter_s, min(JOIN_WITHIN_S, 0.9 * shorter_s))


def _spans(groups: Sequence[_Group]) -> Iterator[Span]:
    """By names alone, since splitting or exporting files gives many the same metadata."""
    for recording in (r for g in groups for r in g.recordings or [g.latest]):
        if recording.named and recording.clock_s is not None:
            yield Span(recording.clock_s, recording.clock_s + recording.duration_s)


def _name(groups: list[_Group], *, is_alone: bool) -> None:
    """Each new camera gets the plainest name that no other wants."""
    choices = {}
    for new in (g for g in groups if g.name is None):
        first = new.recordings[0]
        own = own_name(first.path, first.named)
        choices[new] = _common(new.hints, own if is_alone else "").names(own)
    taken = {slug(g.name).lower() for g in groups if g.name}
    for new, names in choices.items():
        wanted = {
            slug(name).lower() for g, other in choices.items() if g is not new for name in other
        }
        numbered = (f"{names[0]}-{n}" for n in range(2, len(groups) + 2))
        unique = [name for name in names if slug(name).lower() not in wanted]
        new.name = next(n for n in (*unique, *names, *numbered) if slug(n).lower() not in taken)
        taken.add(slug(new.name).lower())


def _common(hints: Sequence[Hint], label: str) -> Hint:
    """What all of a camera's series share."""
    first = hints[0]
    levels = zip(*(hint.folders for hint in hints), strict=False)
    folders = tuple(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
    shared = first.label if all(hint.label == first.label for hint in hints) else ""
    return replace(first, folders=folders, label=label or shared)


def _same_shape(first: DatedRecording, second: DatedRecording) -> bool:
    return same_shape(first.aspect, second.aspect)


def _are_comparable(first: Appearance, second: Appearance) -> bool:
    has_features = min(first.contrast, second.contrast) >= FEATURELESS_CONTRAST
    return has_features and light_ratio(first.brightness, second.brightness) < _INCOMPARABLE_LIGHT
