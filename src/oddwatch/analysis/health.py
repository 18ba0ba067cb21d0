"""Camera trouble, judged against that camera's own healthy views."""

import math
from collections import deque
from collections.abc import Sequence

from oddwatch.analysis.meter import Metered
from oddwatch.events.samples import CONFIRM_S, Condition
from oddwatch.features.appearance import FEATURELESS_CONTRAST, Appearance, light_ratio, likeness
from oddwatch.model.views import View

_VIEW_EVERY_S = 5.0
_LIGHTING_RATIO = 1.2
_COVERED_CONTRAST = 0.3  # of the healthy view's
_BLURRED_SHARPNESS = 0.6
_MOVED_LIKENESS = 0.25
_UNFAMILIAR_LIGHT = 2.5
_LIVE_FLICKER = 0.3


class ViewCollector:
    """Gathers healthy views while learning."""

    def __init__(self) -> None:
        self.views: list[View] = []
        self._appearance: Appearance | None = None
        self._flickers: list[float] = []
        self._viewed_s = -math.inf

    def push(self, metered: Metered, time_s: float) -> None:
        self._appearance = metered.appearance or self._appearance
        self._flickers.append(metered.flicker)
        is_due = len(self._flickers) > 8 and abs(time_s - self._viewed_s) > _VIEW_EVERY_S
        if self._appearance and is_due:
            flicker = sorted(self._flickers)[len(self._flickers) // 4]
            self.views.append(View.of(self._appearance, flicker))
            self._flickers, self._viewed_s = [], time_s


class Health:
    def __init__(self, views: Sequence[View]) -> None:
        self.use(views)
        self._recent_light: deque[float] = deque(maxlen=3)
        self._seen = self._suspected = self._trouble = Condition.FINE
        self._suspected_s = 0.0
        self._expects_flicker = False

    @property
    def brightness(self) -> int:
        return round(self._recent_light[-1]) if self._recent_light else 0

    def use(self, views: Sequence[View]) -> None:
        self._views = [(view, view.outlines) for view in views]

    @property
    def doubted_since_s(self) -> float:
        """When the view came to look wrong, if it does; even before that counts as trouble."""
        return self._suspected_s if self._seen else math.inf

    def push(self, metered: Metered, time_s: float) -> Condition:
        if appearance := metered.appearance:
            self._seen = self._condition_of(appearance)
            self._recent_light.append(appearance.brightness)
        is_frozen = metered.has_stopped_dead or (self._expects_flicker and metered.is_stale)
        suspected = self._seen or (Condition.FROZEN if is_frozen else Condition.FINE)
        if self._trouble is Condition.FROZEN and not is_frozen:
            self._trouble = Condition.FINE  # what moves now must be judged at once
        if bool(suspected) != bool(self._suspected):
            self._suspected_s = time_s
        self._suspected = suspected
        # One spell of trouble keeps the name it began with, so that it is one event.
        if time_s - self._suspected_s >= CONFIRM_S and not (suspected and self._trouble):
            self._trouble = suspected
        if light_ratio(max(self._recent_light), min(self._recent_light)) > _LIGHTING_RATIO:
            return self._trouble or (Condition.FINE if suspected else Condition.LIGHTING)
        return self._trouble

    def _condition_of(self, appearance: Appearance) -> Condition:
        if not self._views:
            return Condition.FINE
        ratios = [light_ratio(view.brightness, appearance.brightness) for view, _ in self._views]
        # Dusk lies between the views of day and night, so the nearest few all have a say.
        peers = [v for (v, _), r in zip(self._views, ratios, strict=True) if r <= 1.5 * min(ratios)]
        self._expects_flicker = min(view.flicker for view in peers) > _LIVE_FLICKER
        contrast = min(view.contrast for view in peers)
        if contrast < FEATURELESS_CONTRAST:
            return Condition.FINE
        match = max(likeness(appearance.outlines, outlines) for _, outlines in self._views)
        is_familiar_light = min(ratios) < _UNFAMILIAR_LIGHT
        if appearance.contrast < _COVERED_CONTRAST * contrast and match < _MOVED_LIKENESS:
            return Condition.COVERED
        if appearance.sharpness < _BLURRED_SHARPNESS * min(view.sharpness for view in peers):
            return Condition.OUT_OF_FOCUS
        return Condition.MOVED if match < _MOVED_LIKENESS and is_familiar_light else Condition.FINE
