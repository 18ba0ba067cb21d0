"""What is measured of the picture as a whole, to judge the camera by. It needs no model."""

import math
from typing import NamedTuple

from oddwatch.analysis.freezing import Freeze
from oddwatch.arrays import Pixels
from oddwatch.features.appearance import Appearance
from oddwatch.features.picture import differing

_APPEARANCE_EVERY_S = 1.0
_MOVING_LEVEL, _MOVING_SHARE = 14, 0.0008
_UPHEAVAL_SHARE = 0.25  # when so much starts to move, the camera may have


class Metered(NamedTuple):
    appearance: Appearance | None  # with the first picture, and then now and then
    flicker: float  # the share of pixels that differ at all from the picture before
    is_active: bool
    has_stopped_dead: bool
    is_stale: bool  # for long it has brought nothing new, not even noise


class Meter:
    """Serves one unbroken run of pictures."""

    def __init__(self) -> None:
        self._before: Pixels | None = None
        self._slot, self._moving_share = -math.inf, 0.0
        self._freeze = Freeze()

    def push(self, grey: Pixels, time_s: float) -> Metered:
        flicker = moving_share = 0.0
        if self._before is not None:
            flicker = differing(grey, self._before, 0) / grey.size
            moving_share = differing(grey, self._before, _MOVING_LEVEL) / grey.size
        slot = time_s // _APPEARANCE_EVERY_S
        is_due = slot != self._slot or moving_share > _UPHEAVAL_SHARE > self._moving_share
        self._before, self._slot, self._moving_share = grey, slot, moving_share
        freeze = self._freeze.push(grey, time_s, flicker=flicker, moving_share=moving_share)
        appearance = Appearance.at(grey) if is_due else None
        return Metered(appearance, flicker, moving_share > _MOVING_SHARE, *freeze)
