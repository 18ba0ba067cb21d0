"""Samples to events. The same code serves a stored month and a live camera's latest frame."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from oddwatch.arrays import Array, Box
from oddwatch.events.event import LIGHTING, UNUSUAL, Event, describe_place, overlap
from oddwatch.events.samples import (
    ALARM_LEVEL,
    CONFIRM_S,
    NO_BOX,
    RELEASE_LEVEL,
    Condition,
    Status,
    box_of,
)

MIN_LENGTH_S = 0.15  # at or over the alarm level: three samples at about ten a second
MERGE_WITHIN_S = 2.0
_MERGE_CONDITIONS_WITHIN_S = 10.0
# A car that arrives and then stays is one event, though its score dips while it settles.
_SETTLING_S = 20.0
_SAME_PLACE_OVERLAP = 0.15
_MAX_TRACK_POINTS = 240
_SECOND_REASON_SHARE = 0.25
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
    """Push records of one timeline, in order and in batches of any size."""

    def __init__(self, reasons: Mapping[str, str], sensitivity: float = 1.0) -> None:
        self._reasons = reasons
        self.sensitivity = sensitivity
        self._unusual: list[_Unusual] = []
        self._spells: dict[Condition, _Spell] = {}

    @property
    def ongoing(self) -> list[Event]:
        """Events that have begun and may go on."""
        events = [spell.event() for spell in self._spells.values()]
        return events + [one.event(self._reasons) for one in self._unusual if one.is_long_enough]

    def push(self, records: Array) -> list[Event]:
        """The events that these records bring to an end."""
        records = records[records["status"] != Status.REPEATED]
        if not len(records):
            return []
        times_s = records["time_s"]
        is_counted = records["condition"] < Condition.COVERED
        scores = np.where(is_counted, np.nan_to_num(records["score"]) * self.sensitivity, 0.0)
        # Nearly all samples are dull, and change nothing.
        notable = (scores >= RELEASE_LEVEL) | (records["condition"] != Condition.FINE)
        last_raised_s = max((one.end_s for one in self._unusual), default=-np.inf)
        raised_s = np.where(scores >= RELEASE_LEVEL, times_s, last_raised_s)
        notable |= times_s - np.maximum.accumulate(raised_s) <= _SETTLING_S
        ended: list[Event] = []
        for at in np.flatnonzero(notable).tolist():
            ended += self._step(records[at], float(times_s[at]), float(scores[at]))
        return ended + list(self._expire(float(times_s[-1])))

    def finish(self) -> list[Event]:
        return list(self._expire(np.inf))

    def _step(self, record: np.void, time_s: float, score: float) -> Iterator[Event]:
        yield from self._expire(time_s)
        if condition := Condition(record["condition"]):
            self._spells.setdefault(condition, _Spell(condition, time_s, time_s)).end_s = time_s
        # Something else, somewhere else, is its own event: a parked car must not mask a runner.
        owner = next((one for one in self._unusual if one.explains(record)), None)
        if owner is None and score >= ALARM_LEVEL:
            self._unusual.append(owner := _Unusual(time_s))
        for one in self._unusual:
            if one is owner and score >= (RELEASE_LEVEL if one.is_raised else ALARM_LEVEL):
                one.add(record, time_s, score)
            else:
                one.follow(record, time_s, score)

    def _expire(self, time_s: float) -> Iterator[Event]:
        for spell in list(self._spells.values()):
            if time_s - spell.end_s > _MERGE_CONDITIONS_WITHIN_S:
                yield self._spells.pop(spell.condition).event()
        for one in list(self._unusual):
            if time_s - max(one.end_s, one.seen_s) > MERGE_WITHIN_S:
                self._unusual.remove(one)
                if one.is_long_enough:
                    yield one.event(self._reasons)


@dataclass
class _Spell:
    condition: Condition
    start_s: float
    end_s: float

    def event(self) -> Event:
        kind = self.condition.name.lower()
        start_s = self.start_s if kind == LIGHTING else max(self.start_s - CONFIRM_S, 0.0)
        end_s = max(self.end_s, self.start_s + 0.1)
        return Event(
            kind, start_s, end_s, self.start_s, 0.0, NO_BOX, _CONDITION_REASONS[self.condition]
        )


@dataclass(eq=False)
class _Unusual:
    start_s: float
    end_s: float = 0.0
    seen_s: float = 0.0  # when something was last noticed where it ended
    alarmed_s: float | None = None  # since when the score has stayed over the alarm level
    is_long_enough: bool = False
    is_raised: bool = False
    damping: float = 1.0
    peak: tuple[float, float, Box, int] = (0.0, 0.0, NO_BOX, 0)  # score, time, box, brightness
    votes: Counter[int] = field(default_factory=Counter)
    raised_cues: int = 0
    track: list[tuple[float, Box]] = field(default_factory=list)
    track_step_s: float = 0.15

    def explains(self, record: np.void) -> bool:
        return int(record["cue"]) in self.votes or overlap(box_of(record), self.track[-1][1]) > 0

    def follow(self, record: np.void, time_s: float, score: float) -> None:
        """Take note of a sample that is not this event's, or is too low to count."""
        self.alarmed_s = None
        own_cues = sum(1 << cue for cue in self.votes)
        self.is_raised &= score >= RELEASE_LEVEL and bool(int(record["raised_cues"]) & own_cues)
        if self.is_raised:
            self.end_s = time_s  # it goes on under a stronger one
        is_recent = self.is_long_enough and score > 0 and time_s - self.end_s <= _SETTLING_S
        if is_recent and overlap(box_of(record), self.track[-1][1]) > _SAME_PLACE_OVERLAP:
            self.seen_s = time_s

    def add(self, record: np.void, time_s: float, score: float) -> None:
        box = box_of(record)
        self.end_s, self.is_raised = time_s, True
        self.raised_cues |= int(record["raised_cues"])
        if score >= ALARM_LEVEL:
            self.alarmed_s = time_s if self.alarmed_s is None else self.alarmed_s
            self.is_long_enough |= time_s - self.alarmed_s >= MIN_LENGTH_S
            self.votes[int(record["cue"])] += 1
        else:
            self.alarmed_s = None
        if score > self.peak[0]:
            self.peak = (score, time_s, box, int(record["brightness"]))
            self.damping = float(record["damping"])
        if not self.track or time_s - self.track[-1][0] >= self.track_step_s:
            self.track.append((time_s, box))
        if len(self.track) > _MAX_TRACK_POINTS:
            self.track, self.track_step_s = self.track[::2], 2 * self.track_step_s

    def event(self, reasons: Mapping[str, str]) -> Event:
        names = list(reasons)
        score, peak_s, box, brightness = self.peak
        enough = _SECOND_REASON_SHARE * max(self.votes.values())
        leading = [names[cue] for cue, votes in self.votes.most_common(2) if votes >= enough]
        first, *others = (reasons[name] for name in leading)
        reason = "; ".join([first, *(other[0].lower() + other[1:] for other in others)])
        raised = [name for at, name in enumerate(names) if self.raised_cues >> at & 1]
        return Event(
            kind=UNUSUAL,
            start_s=self.start_s,
            end_s=self.end_s,
            peak_s=peak_s,
            peak_score=round(score, 4),
            box=box,
            reason=f"{reason} ({describe_place(box)})",
            cues=tuple(dict.fromkeys(leading + raised)),
            track=tuple(self.track),
            brightness=brightness,
            damping=self.damping,
        )
