"""Regions to events. The same code serves a stored month and a live camera's latest frame."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np

from oddwatch.arrays import Array
from oddwatch.detectors.contract import Reasons
from oddwatch.events.event import LIGHTING, Event, event_id
from oddwatch.events.samples import (
    ALARM_LEVEL,
    CONFIRM_S,
    NO_BOX,
    RELEASE_LEVEL,
    Block,
    Condition,
    Status,
)
from oddwatch.events.tracks import Track
from oddwatch.events.unusual import Raised, Unusual
from oddwatch.features.boxes import area, covered, rounded

_MERGE_CONDITIONS_WITHIN_S = 10.0
_MIN_CROWD, _GATHER_WITHIN_S = 3, 3.0
_BEFORE_TROUBLE_S = 0.5
_WRONG_VIEWS = (Condition.COVERED, Condition.MOVED, Condition.OUT_OF_FOCUS)
_TAKEN_IN_WITHIN_S = 6.0
_CONDITION_REASONS = {
    Condition.LIGHTING: "The light changed",
    Condition.COVERED: "The camera is covered or blinded",
    Condition.MOVED: (
        "This is not the view that was learned: the camera moved, or is another camera"
    ),
    Condition.OUT_OF_FOCUS: "The picture is out of focus",
    Condition.FROZEN: "The picture is frozen",
}


class EventBuilder:
    """Push blocks of one timeline, in order and of any size, once decisions are applied."""

    def __init__(self, reasons: Reasons, track_of: Callable[[int], Track | None]) -> None:
        self._reasons, self._track_of = reasons, track_of
        self._tells = [reason.tells for reason in reasons.values()]
        self._unusual: list[Unusual] = []
        self._spells: dict[Condition, _Spell] = {}
        self._troubles: deque[_Spell] = deque(maxlen=8)  # the latest, ended or not
        self._analysed_s = -math.inf

    def ongoing(self, doubted_since_s: float = math.inf) -> list[Event]:
        """Events that have begun and may go on, but for those begun since the view is in doubt."""
        sure = (one for one in self._unusual if one.start_s < doubted_since_s - _BEFORE_TROUBLE_S)
        events = [spell.event() for spell in self._spells.values()]
        return events + [one.event(self._reasons) for one in sure if self._counts(one)]

    def push(self, block: Block) -> list[Event]:
        """The events that this block brings to an end."""
        samples, regions = block.samples, block.regions
        ended = list(self._follow_conditions(samples))
        # Nearly all are dull. One that an example quietens still carries its event on.
        regions = regions[regions["score"] * regions["damping"] >= RELEASE_LEVEL]
        is_new = samples["status"] == Status.ANALYSED
        analysed_s = [self._analysed_s, *samples["time_s"][is_new].tolist()]
        self._analysed_s = analysed_s[-1]
        if len(regions):
            before = dict(zip(analysed_s[1:], analysed_s, strict=False))
            is_new &= block.is_counted
            regions = regions[is_new[regions["sample"]]]
            regions = regions[np.lexsort((-regions["score"], regions["sample"]))]
            for number, rows in groupby(regions.tolist(), itemgetter(0)):
                time_s, brightness = samples[["time_s", "brightness"]][number].item()
                ended += self._expire(time_s)
                frame = (brightness, before[time_s])
                self._step(
                    [
                        Raised(time_s, track, cue, score, rounded(box.tolist()), damping, *frame)
                        for _, track, cue, score, box, damping in rows
                    ]
                )
        return ended + self._expire(float(samples["time_s"][-1]))

    def finish(self) -> list[Event]:
        return self._expire(math.inf)

    def _step(self, regions: list[Raised]) -> None:
        """Of one frame, the highest first. An event's own track comes before any other."""
        for region in (r for r in regions if self._tells[r.cue] != "manner"):
            self._follow_incident(region)
        regions = [region for region in regions if self._tells[region.cue] == "manner"]
        if len(regions) > _MIN_CROWD:
            self._gather(regions)
        strays = []
        for region in regions:
            if owner := next((one for one in self._unusual if one.owns(region)), None):
                owner.add(region)
            else:
                strays.append(region)
        for region in strays:
            if owner := next((one for one in self._unusual if one.owns(region)), None):
                owner.add(region)
            elif near := next((one for one in self._unusual if one.hides(region)), None):
                if near.goes_on_as(region):
                    near.add(region)
            elif region.score >= ALARM_LEVEL:
                self._unusual.append(Unusual(region, self._track_of))

    def _follow_incident(self, region: Raised) -> None:
        """It has its own event, and so its own alert. That takes in one that just led up to it."""
        is_change = self._tells[region.cue] == "change"
        near = [o for o in self._unusual if o.owns(region) or (not is_change and o.hides(region))]
        if owner := next((one for one in near if one.incident == region.cue), None):
            owner.add(region)
        elif region.score >= ALARM_LEVEL:
            plain = [one for one in near if one.incident is None]
            young = [one for one in plain if region.time_s - one.start_s <= _TAKEN_IN_WITHIN_S]
            if is_change and plain and not young:  # such as a car that was odd, and has parked
                plain[0].become(region)
            else:
                others = [one for one in self._unusual if one not in young]
                self._unusual = [Unusual(region, self._track_of, is_incident=True), *others]
                for one in young:
                    self._unusual[0].take_over(one)

    def _gather(self, regions: list[Raised]) -> None:
        """A crowd that scatters is one event, which takes in those that its runners began."""
        whole = max(regions, key=lambda region: area(region.box))
        inside = [
            region
            for region in regions
            if region.track != whole.track and region.cue != whole.cue
            and region.score <= whole.score and covered(region.box, whole.box) > 0.5
        ]  # fmt: skip
        commonest = [cue for cue, _ in Counter(region.cue for region in inside).most_common(1)]
        crowd = [region for region in inside if region.cue in commonest]
        if whole.score < ALARM_LEVEL or len({region.track for region in crowd}) < _MIN_CROWD:
            return
        begun = [
            one
            for one in self._unusual
            if any(map(one.owns, (whole, *crowd))) or one.is_within(whole, crowd[0].cue)
        ]
        young = [
            one
            for one in begun
            if one.incident is None
            and (whole.time_s - one.start_s <= _GATHER_WITHIN_S or one.is_crowd)
        ]
        if not young:
            self._unusual.append(Unusual(whole, self._track_of))
        first = young[0] if young else self._unusual[-1]
        self._unusual = [one for one in self._unusual if one is first or one not in young]
        first.take_in(whole, crowd)

    def _follow_conditions(self, samples: Array) -> Iterator[Event]:
        notable = samples[(samples["condition"] > 0) & (samples["status"] != Status.REPEATED)]
        for time_s, code in zip(
            notable["time_s"].tolist(), notable["condition"].tolist(), strict=True
        ):
            yield from self._expire_spells(time_s)
            spell = self._spells.setdefault(code, _Spell(Condition(code), time_s, time_s))
            spell.end_s = time_s
            if time_s == spell.start_s and code in _WRONG_VIEWS:
                self._troubles.append(spell)

    def _expire_spells(self, time_s: float) -> Iterator[Event]:
        for spell in list(self._spells.values()):
            if time_s - spell.end_s > _MERGE_CONDITIONS_WITHIN_S:
                yield self._spells.pop(spell.condition).event()

    def _counts(self, one: Unusual) -> bool:
        """What seems to move as the camera is turned or covered is that trouble's doing."""
        lead_s = CONFIRM_S + _BEFORE_TROUBLE_S
        return one.is_long_enough and not any(
            spell.start_s - lead_s <= one.start_s <= spell.end_s for spell in self._troubles
        )

    def _expire(self, time_s: float) -> list[Event]:
        over = [one for one in self._unusual if one.is_over(time_s)]
        self._unusual = [one for one in self._unusual if one not in over]
        ended = (one.event(self._reasons) for one in over if self._counts(one))
        return [*self._expire_spells(time_s), *ended]


@dataclass
class _Spell:
    condition: Condition
    start_s: float
    end_s: float

    def event(self) -> Event:
        kind = self.condition.name.lower()
        start_s = self.start_s if kind == LIGHTING else max(self.start_s - CONFIRM_S, 0.0)
        end_s = max(self.end_s, self.start_s + 0.1)
        reason, own_id = _CONDITION_REASONS[self.condition], event_id(kind, start_s)
        return Event(kind, start_s, end_s, self.start_s, 0.0, NO_BOX, reason, id=own_id)
