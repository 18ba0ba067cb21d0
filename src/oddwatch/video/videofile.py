"""Frames from a video file."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from oddwatch.video.container import open_video
from oddwatch.video.decoder import Decoder, Picture
from oddwatch.video.demuxer import Packet
from oddwatch.video.frames import Frame, FrameSpec, Gap, Sampler, Span, slot_of
from oddwatch.video.hardware import hardware_decoder
from oddwatch.video.recording import Recording
from oddwatch.video.scaling import Scaler
from oddwatch.video.seeking import PacketRuns
from oddwatch.video.timing import TimedPackets
from oddwatch.video.truncation import missing_end

# Never taken from the machine, because damaged frames decode differently with another count.
_FRAME_THREADS = 5
# Under this, handing a picture between FFmpeg's threads costs as much as they save.
_MIN_THREADED_PIXELS = 500_000
# How an HEVC video parameter set starts if it declares one layer and one temporal sub-layer.
_ONE_LAYER = bytes.fromhex("40010c01ffff")


def read(recording: Recording, spec: FrameSpec, spans: Sequence[Span]) -> Iterator[Frame | Gap]:
    scale, sampler = Scaler(spec), Sampler(spec.rate_hz)
    with packets_from(recording, min(span.start_s for span in spans)) as (stream, packets, index):
        decoder = SampledDecoder(
            stream.codec_context, spec.rate_hz, knows_display_order=packets.knows_display_order
        )
        time_s = -1.0
        for left_out, run in PacketRuns(packets, spans):
            follows_break = True
            for picture in decoder.pictures(run):
                time_s = round(max(picture.time_s, time_s + 1e-4, 0.0), 6)
                frame = Frame(left_out + index, time_s, lost=picture.lost)
                index += 1
                is_wanted = any(span.start_s <= time_s < span.end_s for span in spans)
                follows_break |= picture.follows_jump or picture.lost or not is_wanted
                if not is_wanted:
                    continue
                if picture.image and (sampler.wants(time_s) or follows_break):
                    frame.pixels, frame.follows_break = scale(picture.image), follows_break
                    follows_break = False
                yield frame
        if max(span.end_s for span in spans) >= recording.duration_s:
            yield from missing_end(recording, stream, packets.demuxer)


@contextmanager
def packets_from(
    recording: Recording, start_s: float
) -> Iterator[tuple[VideoStream, TimedPackets, int]]:
    """Packets from a key frame before `start_s`, and the number of the first frame."""
    earlier = [mark for mark in recording.bookmarks if mark.time_s <= start_s]
    for mark in (*earlier[-1:], None):
        with open_video(recording.path, recording.track, hardware_decoder()) as video:
            packets = TimedPackets(video, recording.frame_interval_s)
            if mark is None or packets.resume(mark):
                yield video.stream, packets, mark.frames_before if mark else 0
                return


class SampledDecoder:
    """For a reader that wants only the first picture of each time slot at `rate_hz`."""

    def __init__(
        self, codec: VideoCodecContext, rate_hz: float | None, *, knows_display_order: bool
    ) -> None:
        self._codec, self._knows_display_order = codec, knows_display_order
        self._rate_hz = rate_hz if knows_display_order and _marks_unused_frames(codec) else None
        is_small = 0 < codec.width * codec.height < _MIN_THREADED_PIXELS
        codec.thread_type = "AUTO"
        codec.thread_count = 1 if is_small else _FRAME_THREADS

    def pictures(self, packets: Iterable[Packet]) -> Iterator[Picture]:
        decoder = Decoder(self._codec, knows_display_order=self._knows_display_order)
        return decoder.pictures(_sparing(packets, self._rate_hz) if self._rate_hz else packets)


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
