"""The last minute of a camera, still compressed, from which clips are cut."""

import threading
from collections import deque
from collections.abc import Iterator
from copy import copy
from itertools import chain

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from oddwatch.arrays import Pixels
from oddwatch.export.clips import CLIP_RATE_HZ
from oddwatch.video.decoder import Decoder
from oddwatch.video.demuxer import Packet
from oddwatch.video.frames import FrameSpec, Sampler, Span
from oddwatch.video.scaling import Scaler, shown_size
from oddwatch.video.seeking import PacketRuns
from oddwatch.video.stills import display_spec, from_jpeg, to_jpeg

_KEPT_S = 60.0
_MAX_BYTES = 64 << 20


class RecentVideo:
    """Video that is too dense for a minute to fit, as raw video is, is kept as small JPEGs."""

    def __init__(self, stream: VideoStream, *, knows_display_order: bool) -> None:
        codec = stream.codec_context
        self._name, self._extradata = codec.name, codec.extradata
        self._layout = (codec.width, codec.height, codec.pix_fmt)
        self._knows_display_order = knows_display_order
        self._packets: deque[Packet] = deque()
        self._bytes = 0
        self._is_too_dense = False
        self._stills: deque[tuple[bytes, float]] = deque()
        self._scale: Scaler | None = None
        self._sampler = Sampler(CLIP_RATE_HZ)
        self._lock = threading.Lock()

    def add(self, packet: Packet) -> None:
        with self._lock:
            packets = self._packets
            if not self._is_too_dense:
                packets.append(copy(packet))
                self._bytes += packet.size
            while packets and packet.time_s - packets[0].time_s > _KEPT_S:
                self._bytes -= packets.popleft().size
            self._is_too_dense |= self._bytes > _MAX_BYTES

    def add_picture(self, image: VideoFrame, time_s: float, pixel_aspect: float) -> None:
        if self._is_too_dense and self._sampler.wants(time_s):
            width, height = shown_size(image, pixel_aspect)
            self._scale = self._scale or Scaler(display_spec(width / height))
            jpeg = to_jpeg(self._scale(image))
            with self._lock:
                self._stills.append((jpeg, time_s))
                while time_s - self._stills[0][1] > _KEPT_S:
                    self._stills.popleft()

    def pictures(self, span: Span, spec: FrameSpec) -> Iterator[tuple[Pixels, float]]:
        """Takes the video now, and decodes it when iterated, on whichever thread does that."""
        with self._lock:
            packets, stills = list(self._packets), list(self._stills)
        until_s = min(span.end_s, stills[0][1]) if stills else span.end_s
        later = ((from_jpeg(jpeg), s) for jpeg, s in stills if span.start_s <= s < span.end_s)
        if not packets or until_s <= span.start_s:
            return later
        return chain(self._decoded(packets, Span(span.start_s, until_s), spec), later)

    def _decoded(
        self, packets: list[Packet], span: Span, spec: FrameSpec
    ) -> Iterator[tuple[Pixels, float]]:
        codec = av.CodecContext.create(self._name, "r")
        assert isinstance(codec, VideoCodecContext)
        codec.extradata = self._extradata
        codec.width, codec.height, pixel_format = self._layout
        if pixel_format:
            codec.pix_fmt = pixel_format
        scale, sampler = Scaler(spec), Sampler(spec.rate_hz)
        for _, run in PacketRuns(map(_own_copy, packets), [span]):
            for picture in Decoder(codec, knows_display_order=self._knows_display_order).pictures(
                run
            ):
                if (
                    picture.image
                    and span.start_s <= picture.time_s < span.end_s
                    and sampler.wants(picture.time_s)
                ):
                    yield scale(picture.image), picture.time_s


def _own_copy(packet: Packet) -> Packet:
    """Decoding writes to a packet, and the live decoder may still be using this one."""
    own = copy(packet)
    own.data = None if packet.data is None else av.Packet(bytes(packet.data))
    return own
