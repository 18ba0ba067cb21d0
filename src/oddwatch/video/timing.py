"""Giving packets times that start at zero and can be trusted."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from statistics import median

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from oddwatch.video.clip import Bookmark
from oddwatch.video.container import RAW_FORMATS
from oddwatch.video.demuxer import Demuxer, Packet

_OPENING_PACKETS = 48  # more than any encoder reorders
# Broadcast-style formats restart their clock at will; elsewhere a hole is a pause in recording.
_RESTARTING_FORMATS = ("mpegts", "mpeg")
_MAX_HOLE_RESTARTING_S = 300.0
_MAX_DELAY_S = 20.0
_MAX_HOLE_S = 7 * 86400.0
# These give each packet's decoding time but only guess when it is shown.
_GUESSING_FORMATS = ("avi", "mpeg", "asf")
_LOSS_REACH = 5  # reordering puts a hole in the times a few packets after the lost bytes
_MAX_FILLED_FRAMES = 100_000


class TimedPackets:
    """Iterate once. `frame_interval_s` serves files whose own times are of no use."""

    def __init__(
        self, container: InputContainer, stream: VideoStream, frame_interval_s: float | None
    ) -> None:
        name = container.format.name
        self._container, self._stream = container, stream
        self._tick_s = float(stream.time_base or 0)
        self._restarts = name in _RESTARTING_FORMATS
        self._guesses = name in _GUESSING_FORMATS
        self.demuxer = Demuxer(container, stream)
        rest = iter(self.demuxer)
        opening = list(islice(rest, _OPENING_PACKETS))
        self._packets: Iterable[Packet] = chain(opening, rest)

        stamps = [self._stamps(packet)[1] for packet in opening if packet.is_shown]
        shown = [time_s for time_s in stamps if time_s is not None]
        steps = [later - earlier for earlier, later in pairwise(sorted(shown)) if later > earlier]
        self._has_times = name not in RAW_FORMATS and 2 * len(steps) >= len(stamps) - 1
        self.knows_display_order = self._has_times and not self._guesses
        self._first_s = 0.0
        self._origin_s = min((t for t in shown[:8] if t > shown[0] - 1), default=0.0)
        rate = stream.codec_context.framerate if name in RAW_FORMATS else stream.guessed_rate
        declared_s = 1 / float(rate) if rate and 0.1 <= rate <= 240 else None
        measured_s = _typical(steps) if self._has_times and steps else None
        self.frame_interval_s = measured_s or frame_interval_s or declared_s

    def resume(self, mark: Bookmark) -> bool:
        """Go to `mark`. If the file cannot be sought, this object is spent: open it again."""
        with suppress(av.FFmpegError):
            if self._restarts or not self._has_times:
                self._container.seek(mark.byte_position, unsupported_byte_offset=True)
            else:
                self._container.seek(mark.seek_stamp, stream=self._stream)
            rest = iter(self.demuxer)
            for packet in rest:
                assert packet.data is not None
                if packet.data.pos == mark.byte_position and packet.is_key:
                    self._packets = chain([packet], rest)
                    self._origin_s = (self._stamps(packet)[1] or 0.0) - mark.time_s
                    self._first_s = mark.time_s
                    return True
                if (packet.data.pos or 0) > mark.byte_position:
                    break
        return False

    def __iter__(self) -> Iterator[Packet]:
        step_s = self.frame_interval_s or 0.0
        max_hole_s = _MAX_HOLE_RESTARTING_S if self._restarts else _MAX_HOLE_S
        shift_s, latest_s = -self._origin_s, self._first_s - step_s
        previous_dts: float | None = None
        delay_s: float | None = None  # from decoding a frame to showing it
        since_loss = _LOSS_REACH
        stamped = ((packet, *self._stamps(packet)) for packet in self._packets)
        for current, following in pairwise(chain(stamped, [None])):
            assert current is not None
            packet, dts, pts = current
            since_loss = 0 if packet.near_loss else since_loss + 1
            next_dts = following[1] if following else None
            if not self._has_times or _is_stray(previous_dts, dts, next_dts, step_s):
                dts = pts = None
            if dts is not None and pts is not None:
                if not packet.is_shown and abs(pts - dts) > _MAX_DELAY_S:
                    packet.is_shown = packet.near_loss = True  # hidden by a damaged stamp
                    pts = dts + (delay_s or 0.0)
                elif self._restarts and not 0 <= pts - dts < _MAX_DELAY_S:
                    pts = dts + (delay_s or 0.0)
                delay_s = pts - dts if delay_s is None else delay_s
                advance_s = 0.0 if previous_dts is None else dts - previous_dts
                if not -step_s / 2 <= advance_s <= max_hole_s:
                    shift_s = latest_s + step_s - pts
                    packet.follows_jump = True
                elif since_loss < _LOSS_REACH and step_s:
                    # Stand-ins for the lost frames, so that later ones keep their numbers.
                    missing = min(round(advance_s / step_s) - 1, _MAX_FILLED_FRAMES)
                    for back in range(missing, 0, -1):
                        lost_s = dts + delay_s + shift_s - back * step_s
                        yield Packet(None, near_loss=True, time_s=lost_s)
                previous_dts = dts
            elif previous_dts is not None:
                previous_dts += step_s
            packet.time_s = latest_s + step_s if pts is None else pts + shift_s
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
