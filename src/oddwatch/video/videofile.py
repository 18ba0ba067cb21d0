"""Frames from a video file."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from oddwatch.video.clip import Clip
from oddwatch.video.container import is_cut_off, open_video
from oddwatch.video.decoder import Decoder
from oddwatch.video.demuxer import Packet
from oddwatch.video.excerpts import Excerpts
from oddwatch.video.frames import Frame, FrameSpec, Gap, GapKind, Sampler, Span, slot_of
from oddwatch.video.scaling import Scaler
from oddwatch.video.timing import TimedPackets

# Fixed, because damaged frames decode differently with another count.
_DECODER_THREADS = 3


def read(clip: Clip, spec: FrameSpec, spans: Sequence[Span]) -> Iterator[Frame | Gap]:
    scale, sampler = Scaler(spec), Sampler(spec.rate_hz)
    with packets_from(clip, min(span.start_s for span in spans)) as (stream, packets, index):
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.thread_count = _DECODER_THREADS
        time_s = -1.0
        # In other codecs, "not a reference" does not always mean that nothing builds on it.
        can_spare = stream.codec_context.name == "h264" and packets.knows_display_order
        for left_out, run in Excerpts(packets, spans):
            follows_break = True
            decoder = Decoder(stream.codec_context, knows_display_order=packets.knows_display_order)
            for picture in decoder.pictures(_sparing(run, spec.rate_hz) if can_spare else run):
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
        if max(span.end_s for span in spans) >= clip.duration_s:
            end_s, declared_s = clip.duration_s, _declared_duration_s(stream)
            # Some vendors end a whole file with an index that their demuxer trips over.
            is_complete = 0 < declared_s < end_s + clip.frame_interval_s / 2
            # An MP4's count is that of its own table of frames, so it is no mere claim.
            is_mp4 = stream.container.format.name.startswith("mov")
            ended_early = packets.demuxer.failed or (is_mp4 and stream.frames > clip.frame_count)
            if is_cut_off(clip.path) or (ended_early and not is_complete):
                yield Gap(GapKind.CUT_OFF, end_s, max(end_s, declared_s))


def _sparing(packets: Iterable[Packet], rate_hz: float | None) -> Iterator[Packet]:
    """Mark the packets whose time slot already has an earlier picture."""
    recent: deque[tuple[int, float]] = deque(maxlen=8)
    for packet in packets:
        if rate_hz and packet.is_shown and not packet.near_loss:
            slot = slot_of(round(packet.time_s, 6), rate_hz)
            packet.is_spare = any(other == slot and at_s < packet.time_s for other, at_s in recent)
            recent.append((slot, packet.time_s))
        yield packet


@contextmanager
def packets_from(clip: Clip, start_s: float) -> Iterator[tuple[VideoStream, TimedPackets, int]]:
    """Packets from a key frame before `start_s`, and the number of the first frame."""
    earlier = [mark for mark in clip.bookmarks if mark.time_s <= start_s]
    for mark in (*earlier[-1:], None):
        with open_video(clip.path) as (container, stream):
            packets = TimedPackets(container, stream, clip.frame_interval_s)
            if mark is None or packets.resume(mark):
                yield stream, packets, mark.frames_before if mark else 0
                return


def _declared_duration_s(stream: VideoStream) -> float:
    container = stream.container
    assert isinstance(container, InputContainer)
    # FFmpeg shortens the duration of an AVI that is cut off, but not its frame count.
    ticks = stream.frames if container.format.name == "avi" else stream.duration
    if ticks and stream.time_base:
        return float(ticks * stream.time_base)
    return (container.duration or 0) / av.time_base
