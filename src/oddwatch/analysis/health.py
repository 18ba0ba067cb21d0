"""Camera trouble, judged against that camera's own healthy views."""

import math
from collections import deque
from collections.abc import Sequence

import cv2

from oddwatch.analysis.freezing import Freeze
from oddwatch.arrays import Pixels
from oddwatch.events.samples import CONFIRM_S, Condition
from oddwatch.features.appearance import FEATURELESS_CONTRAST, Appearance, light_ratio, likeness
from oddwatch.features.picture import count_over, to_grey
from oddwatch.model.views import View

_APPEARANCE_EVERY_S = 1.0
_VIEW_EVERY_S = 5.0
_MOVING_LEVEL, _MOVING_SHARE = 14, 0.0008
_UPHEAVAL_SHARE = 0.25  # when so much starts to move, the camera may have
_LIGHTING_RATIO = 1.2
_COVERED_CONTRAST = 0.3  # of the healthy view's
_BLURRED_SHARPNESS = 0.6
_MOVED_LIKENESS = 0.25
_UNFAMILIAR_LIGHT = 2.5
_LIVE_FLICKER = 0.3


class Meter:
    """Measures one unbroken run of pictures, cheaply."""

    def __init__(self) -> None:
        self.flicker = self.moving_share = 0.0
        self._before: Pixels | None = None
        self._slot = -math.inf

    def push(self, pixels: Pixels, time_s: float) -> bool:
        """Whether it is time to look at the picture's appearance again."""
        moving_share = self.moving_share
        if self._before is not None:
            difference = cv2.absdiff(pixels, self._before)
            self.flicker = cv2.countNonZero(difference) / pixels.size
            self.moving_share = count_over(difference, _MOVING_LEVEL) / pixels.size
        self._before = pixels
        slot, self._slot = self._slot, time_s // _APPEARANCE_EVERY_S
        return slot != self._slot or self.moving_share > _UPHEAVAL_SHARE > moving_share


class ViewCollector:
    """Gathers healthy views while learning."""

    def __init__(self) -> None:
        self.views: list[View] = []
        self._meter = Meter()
        self._latest: Pixels | None = None
        self._flickers: list[float] = []
        self._viewed_s = -math.inf

    def push(self, pixels: Pixels, time_s: float) -> None:
        if self._meter.push(grey := to_grey(pixels), time_s):
            self._latest = grey
        self._flickers.append(self._meter.flicker)
        if (
            self._latest is not None
            and len(self._flickers) > 8
            and abs(time_s - self._viewed_s) > _VIEW_EVERY_S
        ):
            flicker = sorted(self._flickers)[len(self._flickers) // 4]
            self.views.append(View.of(Appearance.at(self._latest), flicker))
            self._flickers, self._viewed_s = [], time_s


class Health:
    def __init__(self, views: Sequence[View]) -> None:
        self._views = [(view, view.outlines) for view in views]
        self._meter = Meter()
        self._recent_light: deque[float] = deque(maxlen=3)
        self._seen = self._suspected = self._trouble = Condition.FINE
        self._suspected_s = 0.0
        self._freeze = Freeze()
        self._expects_flicker = False

    @property
    def brightness(self) -> int:
        return round(self._recent_light[-1]) if self._recent_light else 0

    @property
    def is_active(self) -> bool:
        return self._meter.moving_share > _MOVING_SHARE

    @property
    def doubted_since_s(self) -> float:
        """When the view came to look wrong, if it does; even before that counts as trouble."""
        return self._suspected_s if self._seen else math.inf

    def push(self, pixels: Pixels, time_s: float) -> Condition:
        if self._meter.push(pixels, time_s):
            appearance = Appearance.at(pixels)
            self._seen = self._condition_of(appearance)
            self._recent_light.append(appearance.brightness)
        is_frozen = self._freeze.push(
            pixels, time_s, flicker=self._meter.flicker, moving_share=self._meter.moving_share,
            expects_noise=self._expects_flicker,
        )  # fmt: skip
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
