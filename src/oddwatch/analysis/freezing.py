"""Telling a frozen picture from a still scene, which encoders also repeat exactly."""

from collections import deque

from oddwatch.arrays import Pixels
from oddwatch.features.picture import differing

_IDENTICAL = 0.02  # the share of pixels that may differ at all
_WAS_MOVING_SHARE = 0.0016
_LIVELY_FLICKER = 0.12
_KEY_FRAME_PULSE_FRAMES = 6
_LONGEST_GROUP_S = 12.0  # a live picture gets fresh noise with each key frame, at least this often


class Freeze:
    def __init__(self) -> None:
        self._was_lively = deque([False] * 6, maxlen=6)
        self._stopped_dead = False
        self._flickering_frames = 0
        self._fresh: tuple[Pixels, float] | None = None  # the last picture that brought news

    def push(
        self,
        pixels: Pixels,
        time_s: float,
        *,
        flicker: float,
        moving_share: float,
    ) -> tuple[bool, bool]:
        """Whether motion has stopped dead, and whether nothing new has come for long."""
        if flicker < _IDENTICAL:
            self._stopped_dead |= sum(self._was_lively) >= 4 and not moving_share
            self._flickering_frames = 0
        else:
            self._flickering_frames += 1
        has_moved = moving_share > _WAS_MOVING_SHARE / 4
        if has_moved or self._flickering_frames > _KEY_FRAME_PULSE_FRAMES:
            self._stopped_dead = False
        # Each key frame of a frozen picture flickers too, but is the same as the one before.
        if self._fresh is None or has_moved or self._is_news(pixels, self._fresh[0]):
            self._fresh = (pixels, time_s)
        # One walker may stop or leave; the noise of the whole picture does not stop with them.
        self._was_lively.append(moving_share > _WAS_MOVING_SHARE and flicker > _LIVELY_FLICKER)
        return self._stopped_dead, time_s - self._fresh[1] > _LONGEST_GROUP_S

    def _is_news(self, pixels: Pixels, earlier: Pixels) -> bool:
        if self._flickering_frames != 1:
            return self._flickering_frames > _KEY_FRAME_PULSE_FRAMES
        return differing(pixels, earlier, 0) > _IDENTICAL * pixels.size
