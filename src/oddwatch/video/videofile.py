"""Frames from a video file."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from av.video.stream import VideoStream

from oddwatch.video.clip import Clip
from oddwatch.video.container import open_video
from oddwatch.video.excerpts import Excerpts
from oddwatch.video.frames import Frame, FrameSpec, Gap, Sampler, Span
from oddwatch.video.scaling import Scaler
from oddwatch.video.thrift import ThriftyDecoder
from oddwatch.video.timing import TimedPackets
from oddwatch.video.truncation import missing_end


def read(clip: Clip, spec: FrameSpec, spans: Sequence[Span]) -> Iterator[Frame | Gap]:
    scale, sampler = Scaler(spec), Sampler(spec.rate_hz)
    with packets_from(clip, min(span.start_s for span in spans)) as (stream, packets, index):
        decoder = ThriftyDecoder(
            stream.codec_context, spec.rate_hz, knows_display_order=packets.knows_display_order
        )
        time_s = -1.0
        for left_out, run in Excerpts(packets, spans):
            follows_break = True
            with closing(decoder.pictures(run)) as pictures:
                for picture in pictures:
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
            yield from missing_end(clip, stream, packets.demuxer)


@contextmanager
def packets_from(clip: Clip, start_s: float) -> Iterator[tuple[VideoStream, TimedPackets, int]]:
    """Packets from a key frame before `start_s`, and the number of the first frame."""
    earlier = [mark for mark in clip.bookmarks if mark.time_s <= start_s]
    for mark in (*earlier[-1:], None):
        with open_video(clip.path, clip.track) as video:
            packets = TimedPackets(video, clip.frame_interval_s)
            if mark is None or packets.resume(mark):
                yield video.stream, packets, mark.frames_before if mark else 0
                return
