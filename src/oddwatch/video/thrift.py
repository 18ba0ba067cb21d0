"""Decoding a recording with the least work that still gives the same pictures."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator

from av.video.codeccontext import VideoCodecContext

from oddwatch.video.decoder import Decoder, Picture
from oddwatch.video.demuxer import Packet
from oddwatch.video.frames import slot_of
from oddwatch.video.prefetch import prefetch

# Never taken from the machine, because damaged frames decode differently with another count.
_FRAME_THREADS = 5
# Under this, handing a picture between FFmpeg's threads costs as much as they save.
_MIN_THREADED_PIXELS = 500_000
_SMALL_PICTURES_AHEAD = 12
# How an HEVC video parameter set starts if it declares one layer and one temporal sub-layer.
_ONE_LAYER = bytes.fromhex("40010c01ffff")


class ThriftyDecoder:
    """For a reader that wants only the first picture of each time slot at `rate_hz`."""

    def __init__(
        self, codec: VideoCodecContext, rate_hz: float | None, *, knows_display_order: bool
    ) -> None:
        self._codec, self._knows_display_order = codec, knows_display_order
        self._rate_hz = rate_hz if knows_display_order and _marks_unused_frames(codec) else None
        self._is_small = 0 < codec.width * codec.height < _MIN_THREADED_PIXELS
        codec.thread_type = "AUTO"
        codec.thread_count = 1 if self._is_small else _FRAME_THREADS

    def pictures(self, packets: Iterable[Packet]) -> Generator[Picture]:
        """Close it before the file, since it may be decoding ahead."""
        decoder = Decoder(self._codec, knows_display_order=self._knows_display_order)
        pictures = decoder.pictures(_sparing(packets, self._rate_hz) if self._rate_hz else packets)
        yield from prefetch(pictures, _SMALL_PICTURES_AHEAD) if self._is_small else pictures


def _marks_unused_frames(codec: VideoCodecContext) -> bool:
    """Elsewhere, "not a reference" does not always mean that nothing builds on a frame."""
    return codec.name == "h264" or (codec.name == "hevc" and _ONE_LAYER in (codec.extradata or b""))


def _sparing(packets: Iterable[Packet], rate_hz: float) -> Iterator[Packet]:
    """Mark the packets whose time slot already has an earlier picture."""
    recent: deque[tuple[int, float]] = deque(maxlen=8)
    for packet in packets:
        if packet.is_shown and not (packet.near_loss or packet.is_time_guessed):
            slot = slot_of(round(packet.time_s, 6), rate_hz)
            packet.is_spare = any(other == slot and at_s < packet.time_s for other, at_s in recent)
            recent.append((slot, packet.time_s))
        yield packet
