"""One unusual event as it unfolds: which regions are its own, and where it begins and ends."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from oddwatch.arrays import Box
from oddwatch.detectors.contract import Reasons
from oddwatch.events.event import UNUSUAL, Event, describe_place, event_id
from oddwatch.events.samples import ALARM_LEVEL
from oddwatch.events.tracks import Track, hex_id
from oddwatch.features.boxes import Point, area, box_at, covered, grown, overlap, union
from oddwatch.features.thing import MAX_UNSEEN_S
from oddwatch.model.calibration import MIN_LENGTH_S

MAX_LEAD_S = 45.0  # from where its story begins to its alarm
_MERGE_WITHIN_S = MAX_UNSEEN_S + 0.5
_QUIET_S = 20.0  # a thing that goes on its way, and is not unusual for this long, is let go
_HANDOVER_S = 0.5
_TRAIL_S, _MARGIN = 1.0, 0.02
_ENTRY_S = 3.0  # a thing that came into view this little earlier is shown coming
_SAME_PLACE = 0.3  # of the smaller box
_SAME_SIZE = 2.5  # as a ratio of areas
_SLIVER = 0.015  # of the frame
_MAX_POINTS = 240
_SECOND_REASON_SHARE = 0.25
_CLEAREST_WITHIN_S = 43.0  # of its beginning, so that its clip holds that moment


class Raised(NamedTuple):
    """A region that is near or over the alarm level."""

    time_s: float
    track: int
    cue: int
    score: float
    box: Box
    damping: float
    brightness: int
    follows_s: float  # the time of the frame that was analysed before

    @property
    def clarity(self) -> float:
        is_cut_off = min(self.box) < 0.01 or max(self.box) > 0.99
        return self.score * math.sqrt(area(self.box)) * (0.3 if is_cut_off else 1.0)


class Unusual:
    def __init__(
        self, first: Raised, track_of: Callable[[int], Track | None], *, is_incident: bool = False
    ) -> None:
        self.incident = first.cue if is_incident else None
        self._track_of, self._first, self._track = track_of, first, first.track
        self._last = self._peak = self._highest = self._clearest = first
        self._own_s = first.time_s  # when its own track was last raised
        self._alarm_s = (first.time_s, first.time_s)  # the latest stretch over the alarm level
        self._votes = Counter([first.cue])
        self._frames = Counter([first.track])
        self._cues = {first.cue}
        self._crowd: set[tuple[int, int]] = set()  # tracks, each with a cue
        self._step_s = 0.15
        self._points = [(first.time_s, first.box)]
        self._lead = _lead(track_of(first.track), first)
        self.is_long_enough = False

    @property
    def start_s(self) -> float:
        return self._first.time_s

    @property
    def is_crowd(self) -> bool:
        return bool(self._crowd)

    def owns(self, region: Raised) -> bool:
        """In a group, each of two things may be unusual, and the track tells them not apart."""
        if (region.track, region.cue) in self._crowd:
            return True
        is_on_track = region.track == self._first.track or self._is_on_track(region.track)
        return is_on_track and (self._is_expected(region) or self._has_kept_size(region))

    def is_within(self, whole: Raised, cue: int) -> bool:
        return self._cues == {cue} and covered(self._last.box, whole.box) > 0

    def hides(self, region: Raised) -> bool:
        """A thing's score spills onto those that pass it, and lingers where it has just been."""
        if self._is_expected(region):
            return True
        track = self._track_of(self._track)
        is_there = track is not None and self._end_s >= region.time_s - _HANDOVER_S
        if track and is_there and covered(region.box, track.box_at(region.time_s)) > _SAME_PLACE:
            return True
        own = self._track_of(region.track)
        is_settled = (
            own
            and region.time_s - own.start_s > _TRAIL_S
            and not covered(own.path[0][1], region.box)
        )
        if region.cue not in self._cues or is_settled:
            return False
        trail = [box for time_s, box in self._points if region.time_s - time_s <= _TRAIL_S]
        return bool(trail) and covered(region.box, grown(union(trail), _MARGIN)) > 0

    def goes_on_as(self, region: Raised) -> bool:
        """Tracks swap in a crowd, and a fast thing may lose its own."""
        if region.cue not in self._cues or region.time_s - self._last.time_s > _MERGE_WITHIN_S:
            return False
        track = self._track_of(self._track)
        if track is None or track.end_s < region.time_s:
            return True
        return self._is_expected(region) and overlap(track.box_at(region.time_s), region.box) < 0.5

    def take_in(self, whole: Raised, crowd: Iterable[Raised]) -> None:
        """One region holds several raised things, which are then one event."""
        if not self._crowd:
            self._votes = Counter([whole.cue])
        self._crowd.update((region.track, region.cue) for region in (whole, *crowd))

    def take_over(self, earlier: Unusual) -> None:
        """So that a verdict on this event covers what led up to it, too."""
        self._cues |= earlier._cues
        self._highest = max(self._highest, earlier._highest, key=lambda region: region.score)
        if earlier._began_s < self._began_s:
            self._lead = [p for p in (*earlier._lead, *earlier._points) if p[0] < self.start_s]

    def become(self, incident: Raised) -> None:
        self.incident, self._peak, self._clearest = incident.cue, incident, incident
        self.add(incident)

    def add(self, region: Raised) -> None:
        time_s = region.time_s
        self._cues.add(region.cue)
        if time_s == self._last.time_s:
            return
        if time_s - self._last.time_s > _HANDOVER_S and self._has_kept_size(region):
            self._points += _between(self._track_of(self._track), self._last.time_s, time_s)
        if self._is_on_track(region.track) or time_s - self._own_s > _HANDOVER_S / 2:
            self._own_s, self._track = time_s, region.track
        if region.score >= ALARM_LEVEL:
            since_s, until_s = self._alarm_s
            is_unbroken = region.follows_s == until_s
            self._alarm_s = (since_s if is_unbroken else time_s, time_s)
            self.is_long_enough |= time_s - self._alarm_s[0] >= MIN_LENGTH_S
            self._votes[region.cue] += 1
        self._last = region
        self._frames[region.track] += 1
        if region.score > self._highest.score:
            self._highest = region
        is_its_story = self.incident in (None, region.cue)
        if is_its_story and region.score > self._peak.score:
            self._peak = region
        is_in_clip = time_s - self._began_s < _CLEAREST_WITHIN_S
        if is_its_story and is_in_clip and region.clarity > self._clearest.clarity:
            self._clearest = region
        if time_s - self._points[-1][0] >= self._step_s:
            self._points.append((time_s, region.box))
        if len(self._points) > _MAX_POINTS:
            self._points, self._step_s = self._points[::2], 2 * self._step_s

    def is_over(self, time_s: float) -> bool:
        if time_s - self._last.time_s <= _MERGE_WITHIN_S:
            return False
        if not self.is_long_enough:
            return True
        track = self._track_of(self._track)  # it may show again, when it leaves a group
        in_view_s = min(track.end_s, self._last.time_s + _QUIET_S) if track else 0.0
        return time_s - max(self._end_s, in_view_s) > _MERGE_WITHIN_S

    def event(self, reasons: Reasons) -> Event:
        names, peak, end_s = list(reasons), self._peak, self._end_s
        enough = _SECOND_REASON_SHARE * max(self._votes.values())
        voted = [cue for cue, votes in self._votes.most_common(2) if votes >= enough]
        told = voted if self.incident is None else [*dict.fromkeys([self.incident, *voted])][:2]
        leading = [names[cue] for cue in told]
        first, *others = (reasons[name].text for name in leading)
        reason = "; ".join([first, *(other[0].lower() + other[1:] for other in others)])
        ((number, _),) = self._frames.most_common(1)
        track, last_track = self._track_of(number), self._track_of(self._track)
        path = dict([*self._lead, *self._points, *_between(last_track, self._last.time_s, end_s)])
        if last_track and end_s > self._last.time_s:
            path[end_s] = last_track.box_at(end_s)
        path |= {one.time_s: one.box for one in (self._clearest, self._last)}
        return Event(
            kind=UNUSUAL,
            start_s=self._first.time_s,
            end_s=end_s,
            peak_s=peak.time_s,
            peak_score=round(self._highest.score, 4),
            box=peak.box,
            reason=f"{reason} ({describe_place(peak.box)})",
            cues=tuple(dict.fromkeys([*leading, *(names[cue] for cue in sorted(self._cues))])),
            track=tuple(sorted(path.items())),
            track_id=track.id if track else hex_id(number),
            began_s=self._began_s,
            clearest_s=self._clearest.time_s,
            raised_until_s=self._last.time_s,
            brightness=peak.brightness,
            damping=self._highest.damping,
            is_change=reasons[leading[0]].tells == "change",
            id=event_id(self._first.track, self._first.time_s, self._first.box),
        )

    @property
    def _began_s(self) -> float:
        return self._lead[0][0] if self._lead else self._first.time_s

    @property
    def _end_s(self) -> float:
        """It lasts while its thing is there: not once that has left, or is lost in a group."""
        last = self._last
        track = self._track_of(self._track)
        if track is None or overlap(track.box_at(last.time_s), last.box) < _SAME_PLACE:
            return last.time_s
        end_s = last.time_s
        for time_s, box in (point for point in track.path if point[0] > last.time_s):
            if area(box) > _SAME_SIZE * area(last.box):
                break
            if time_s > last.time_s + _QUIET_S and covered(box, last.box) < _SAME_PLACE:
                return max(end_s, last.time_s + _QUIET_S)
            end_s = time_s
        return end_s

    def _is_expected(self, region: Raised) -> bool:
        """Whether it lies where the thing would be, had it gone on as it did."""
        last = self._last
        if (ahead_s := region.time_s - last.time_s) > _MERGE_WITHIN_S:
            return False
        back_s = max(min(last.time_s - self.start_s, _MERGE_WITHIN_S), _TRAIL_S)
        earlier, share = box_at(self._points, last.time_s - back_s), ahead_s / back_s / 2
        right, down = (
            share * (last.box[n] + last.box[n + 2] - earlier[n] - earlier[n + 2]) for n in (0, 1)
        )
        box = (last.box[0] + right, last.box[1] + down, last.box[2] + right, last.box[3] + down)
        return covered(grown(box, _MARGIN * (0.5 + ahead_s)), region.box) > _SAME_PLACE

    def _has_kept_size(self, region: Raised) -> bool:
        """Whether its track has been no group, from when it was last raised until this region."""
        if (track := self._track_of(region.track)) is None:
            return False
        times_s = (self._last.time_s, region.time_s)
        boxes = [*map(track.box_at, times_s), *(box for _, box in _between(track, *times_s))]
        is_last = covered(boxes[0], self._last.box) > 0
        return is_last and max(map(area, boxes)) < _SAME_SIZE * max(
            area(region.box), area(self._last.box)
        )

    def _is_on_track(self, track: int) -> bool:
        """One track has a number of its own in each unit."""
        if track == self._track:
            return True
        own, other = self._track_of(self._track), self._track_of(track)
        return own is not None and other is not None and own.id == other.id


def _lead(track: Track | None, first: Raised) -> list[Point]:
    """Its path from when it came to the place of its alarm."""
    if track is None or overlap(track.box_at(first.time_s), first.box) < _SAME_PLACE:
        return []
    began_s, earliest_s = first.time_s, max(track.start_s, first.time_s - MAX_LEAD_S)
    while began_s > earliest_s and covered(track.box_at(began_s), first.box) > 0.1:
        began_s = max(round(began_s - 0.2, 6), earliest_s)
    began_s = earliest_s if began_s - earliest_s < _ENTRY_S else began_s
    # Where one thing leaves the picture as another comes in, they may share a track.
    slivers_s = (
        t
        for t, box in _between(track, began_s, first.time_s)
        if min(box[2] - box[0], box[3] - box[1]) < _SLIVER
    )
    began_s = max(slivers_s, default=began_s)
    if began_s >= first.time_s:
        return []
    return [(began_s, track.box_at(began_s)), *_between(track, began_s, first.time_s)]


def _between(track: Track | None, from_s: float, to_s: float) -> list[Point]:
    return [point for point in track.path if from_s < point[0] < to_s] if track else []
