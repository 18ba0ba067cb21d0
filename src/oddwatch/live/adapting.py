"""Following slow change: what is ordinary joins the model, and old memory fades."""

import math
from collections import deque
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from oddwatch.analysis.health import ViewCollector
from oddwatch.analysis.meter import Metered
from oddwatch.arrays import Array
from oddwatch.detectors.contract import Detector, Observation
from oddwatch.events.samples import RELEASE_LEVEL, Condition, Sample
from oddwatch.live.learners import Learner
from oddwatch.model.calibration import Calibration
from oddwatch.model.model import Model
from oddwatch.model.views import summarise

MEMORY_S = 7 * 86400.0
LASTING_S = 300.0  # an event that goes on this long is how things now are
UPDATE_EVERY_S = 120.0
_DELAY_S = 4.0  # an anomaly, or camera trouble, begins before it is noticed
_STRETCH_FRAMES = 60
_PLAIN = 1.25  # times the alarm level
_AROUND_S = 2.0
_MAX_RAW_ROWS = 30_000


class _Fitted(NamedTuple):
    part: object
    start_s: float
    end_s: float


class Adapter:
    def __init__(self, detector: Detector, learner: Learner[Any]) -> None:
        self._detector, self._learner = detector, learner
        self._leads_s = [cue.episode_s for cue in detector.cues.values()]
        self._waiting: deque[tuple[Observation, Metered]] = deque()
        self._stretch: list[Observation] = []
        self._collector = ViewCollector()
        self._recent: deque[_Fitted] = deque()  # may yet prove to be how an anomaly began
        self._raw: list[list[float]] = []
        self._seconds = 0.0

    @property
    def is_due(self) -> bool:
        return self._seconds >= UPDATE_EVERY_S

    def push(
        self, observation: Observation, metered: Metered, sample: Sample, unusual: set[int] | None
    ) -> None:
        """`unusual` is None if the frame is ordinary, and otherwise the cues that are raised."""
        in_trouble = sample.condition >= Condition.COVERED
        if sample.raw and not in_trouble:
            # The model has not seen these frames, so they are held out. Slight alarms stay in,
            # because a tail without them would lower the alarm level a little with every update.
            self._raw.append(sample.raw)
        if in_trouble or unusual is not None:
            self._break_off()
            # Or someone who lingers every day would become a little more normal each time.
            lead_s = max((self._leads_s[cue] for cue in unusual or ()), default=0.0)
            while self._recent and observation.time_s - self._recent[-1].end_s < lead_s:
                self._recent.pop()
            return
        self._waiting.append((observation, metered))
        while observation.time_s - self._waiting[0][0].time_s > _DELAY_S:
            safe, safe_metered = self._waiting.popleft()
            self._stretch.append(safe)
            self._collector.push(safe_metered, safe.time_s)
        if len(self._stretch) >= _STRETCH_FRAMES:
            self._fit()
        self._accept(observation.time_s - max(self._leads_s))

    def interrupt(self) -> None:
        """The footage breaks off."""
        self._break_off()
        self._accept(math.inf)

    def update(self, model: Model) -> Model:
        """The model with everything ordinary since the last update."""
        profile, keep = model.profile, math.exp(-self._seconds / MEMORY_S)
        if not self._raw or (state := self._learner.updated(model.state, keep)) is None:
            return model
        levels = [scale.level for scale in model.scales.values()]
        recent = Calibration.of(_without_plain_anomalies(self._raw, levels), self._detector.cues)
        faded_views = (replace(view, weight=view.weight * keep) for view in profile.views)
        profile = replace(
            profile,
            origin=replace(profile.origin, duration_s=profile.origin.duration_s + self._seconds),
            calibration=Calibration.join([profile.calibration, recent]).limited_to(MEMORY_S),
            views=summarise((*faded_views, *self._collector.views)),
        )
        self._raw, self._seconds, self._collector.views = [], 0.0, []
        return Model(self._detector, state, profile)

    def _break_off(self) -> None:
        self._waiting.clear()
        self._fit()

    def _fit(self) -> None:
        if stretch := self._stretch:
            part = self._learner.part(stretch)
            self._recent.append(_Fitted(part, stretch[0].time_s, stretch[-1].time_s))
            self._stretch = []
        del self._raw[:-_MAX_RAW_ROWS]

    def _accept(self, until_s: float) -> None:
        while self._recent and self._recent[0].end_s < until_s:
            part, start_s, end_s = self._recent.popleft()
            self._learner.add(part)
            self._seconds += end_s - start_s


def _without_plain_anomalies(rows: list[list[float]], levels: list[float]) -> Array:
    """Or one that keeps coming would raise the alarm level until it no longer alerts."""
    table = np.array(rows)
    times_s, ratios = table[:, 0], (table[:, 1:] / levels).max(axis=1)
    spells = np.cumsum(ratios < RELEASE_LEVEL)
    is_plain = np.zeros(len(table), bool)
    for spell in np.unique(spells[ratios > _PLAIN]):
        first_s, last_s = times_s[spells == spell][[0, -1]]
        is_plain |= (times_s > first_s - _AROUND_S) & (times_s < last_s + _AROUND_S)
    table[is_plain, 1:] = np.median(table[:, 1:], axis=0).clip(
        max=np.multiply(levels, RELEASE_LEVEL)
    )
    return table
