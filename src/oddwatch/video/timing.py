"""Giving packets times that start at zero and can be trusted."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from statistics import median

import av

from oddwatch.video.container import RAW_FORMATS, OpenVideo
from oddwatch.video.demuxer import Demuxer, Packet
from oddwatch.video.recording import Bookmark

_OPENING_PACKETS = 48  # more than any encoder reorders
# Broadcast-style formats may restart their clock, so a long hole in them may be no pause.
_RESTARTING_FORMATS = ("mpegts", "mpeg")
_DOUBTFUL_HOLE_S = 300.0
_MAX_DELAY_S, _MAX_STALL_S = 20.0, 5.0
_MAX_HOLE_S = 7 * 86400.0
_HALF_WRAP_S = 2**32 / 90_000  # their clock wraps, so a longer hole is a step back
# These give each packet's decoding time but only guess when it is shown.
_GUESSING_FORMATS = ("avi", "mpeg", "asf")
_LOSS_REACH = 5  # reordering puts a hole in the times a few packets after the lost bytes
_MAX_FILLED_FRAMES = 100_000
# No camera is this quick. After a clock steps back, recorders stamp frames one tick apart.
MIN_STEP_S = 0.002


class TimedPackets:
    """Iterate once. `frame_interval_s` serves files whose own times are of no use."""

    def __init__(self, video: OpenVideo, frame_interval_s: float | None) -> None:
        name, stream = video.container.format.name, video.stream
        self._stream = stream
        self._tick_s = float(stream.time_base or 0)
        self._restarts = name in _RESTARTING_FORMATS
        self._guesses = name in _GUESSING_FORMATS
        self.demuxer = Demuxer(*video)
        self.has_clock_jump = False
        rest = iter(self.demuxer)
        opening = list(islice(rest, _OPENING_PACKETS))
        self._packets: Iterable[Packet] = chain(opening, rest)

        stamps = [self._stamps(packet)[1] for packet in opening if packet.is_shown]
        shown = [time_s for time_s in stamps if time_s is not None]
        steps = [later - earlier for earlier, later in pairwise(sorted(shown)) if later > earlier]
        self._has_times = name not in RAW_FORMATS and 2 * len(steps) >= len(stamps) - 1
        if name == "mpeg":  # frames that share a pack share one stamp
            stamped = pairwise((n, t) for n, t in enumerate(stamps) if t is not None)
            steps = [(later - t) / (m - n) for (n, t), (m, later) in stamped if later > t]
            self._has_times = bool(steps)
        steps = [step for step in steps if step >= MIN_STEP_S]
        self.knows_display_order = self._has_times and not self._guesses
        self._first_s = self._ahead_s = 0.0
        self._origin_s = min((t for t in shown[:8] if t > shown[0] - 1), default=0.0)
        rates = [stream.guessed_rate] * (name not in RAW_FORMATS) + [stream.codec_context.framerate]
        declared_s = next((1 / float(rate) for rate in rates if rate and 0.1 <= rate <= 240), None)
        measured_s = _typical(steps) if self._has_times and steps else None
        self.frame_interval_s = measured_s or frame_interval_s or declared_s

    def resume(self, mark: Bookmark) -> bool:
        """Go to `mark`. If the file cannot be sought, this object is spent: open it again."""
        with suppress(av.FFmpegError):
            if self._restarts or not self._has_times:
                self.demuxer.seek(mark.byte_position, stream=None)
            else:
                self.demuxer.seek(mark.seek_stamp, stream=self._stream)
            rest = iter(self.demuxer)
            for packet in rest:
                assert packet.data is not None
                if packet.data.pos == mark.byte_position and packet.is_key:
                    self._packets = chain([packet], rest)
                    self._origin_s = (self._stamps(packet)[1] or 0.0) - mark.time_s
                    self._first_s, self._ahead_s = mark.time_s, mark.ahead_s
                    return True
                if (packet.data.pos or 0) > mark.byte_position:
                    break
        return False

    def __iter__(self) -> Iterator[Packet]:
        step_s = self.frame_interval_s or 0.0
        ahead_s = self._ahead_s
        shift_s, latest_s = -self._origin_s, self._first_s - step_s
        previous_dts: float | None = None  # guessed, if that packet had none
        stamped_dts, max_hole_s = -math.inf, _HALF_WRAP_S if self._restarts else _MAX_HOLE_S
        delay_s: float | None = None  # from decoding a frame to showing it
        since_loss = _LOSS_REACH
        stamped = ((packet, *self._stamps(packet)) for packet in self._packets)
        for current, following in pairwise(chain(stamped, [None])):
            assert current is not None
            packet, dts, pts = current
            since_loss = 0 if packet.near_loss else since_loss + 1
            next_dts = following[1] if following else None
            is_shared = self._restarts and self._guesses and dts == stamped_dts  # its pack's
            if not self._has_times or is_shared or _is_stray(previous_dts, dts, next_dts, step_s):
                dts = pts = None
            if dts is not None and pts is not None:
                if not packet.is_shown and abs(pts - dts) > _MAX_DELAY_S:
                    packet.is_shown = packet.near_loss = True  # hidden by a damaged stamp
                    pts = dts + (delay_s or 0.0)
                elif self._restarts and not 0 <= pts - dts < _MAX_DELAY_S:
                    pts = dts + (delay_s or 0.0)
                delay_s = pts - dts if delay_s is None else delay_s
                advance_s = step_s if previous_dts is None else dts - previous_dts
                is_doubtful = self._restarts and advance_s > _DOUBTFUL_HOLE_S
                self.has_clock_jump |= is_doubtful
                if dts - stamped_dts < -step_s / 2 or advance_s > max_hole_s:
                    shift_s = latest_s + step_s - pts
                    packet.follows_jump = self.has_clock_jump = True
                elif dts - stamped_dts < MIN_STEP_S and packet.is_shown:
                    shift_s, ahead_s = shift_s + step_s - advance_s, ahead_s + step_s - advance_s
                    packet.is_time_guessed = True
                elif (
                    since_loss >= _LOSS_REACH
                    and ahead_s
                    and 1.5 * step_s < advance_s < _MAX_STALL_S
                ):
                    # Frames that were stamped as they arrived come in bursts, each after a stall.
                    repaid_s = min(ahead_s, advance_s - step_s)
                    shift_s, ahead_s = shift_s - repaid_s, ahead_s - repaid_s
                elif (
                    since_loss < _LOSS_REACH and step_s and (packet.follows_wipe or not is_doubtful)
                ):
                    # Stand-ins for the lost frames, so that later ones keep their numbers.
                    missing = min(round(advance_s / step_s) - 1, _MAX_FILLED_FRAMES)
                    for back in range(missing, 0, -1):
                        lost_s = dts + delay_s + shift_s - back * step_s
                        yield Packet(None, near_loss=True, time_s=lost_s)
                previous_dts = stamped_dts = dts
            elif previous_dts is not None:
                previous_dts += step_s
            packet.time_s = latest_s + step_s if pts is None else pts + shift_s
            packet.ahead_s = ahead_s
            self.has_clock_jump |= ahead_s > _MAX_STALL_S
            latest_s = max(latest_s, packet.time_s)
            yield packet

    def _stamps(self, packet: Packet) -> tuple[float | None, float | None]:
        assert packet.data is not None
        dts, pts = packet.data.dts, packet.data.pts
        if pts is None or self._guesses:
            pts = dts
        return (
            None if dts is None else dts * self._tick_s,
            None if pts is None else pts * self._tick_s,
        )


def _typical(steps: list[float]) -> float:
    """The mean of the steps near the median, which undoes rounding to milliseconds."""
    middle = median(steps)
    near = [step for step in steps if abs(step - middle) <= 0.1 * middle] or [middle]
    return sum(near) / len(near)


def _is_stray(before: float | None, stamp: float | None, after: float | None, step: float) -> bool:
    """Whether one stamp is out of line between two neighbours that agree."""
    if before is None or stamp is None or after is None:
        return False
    return before <= after <= before + 4 * step and not before - step <= stamp <= after + step
