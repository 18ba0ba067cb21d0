"""The last minute of a camera, still compressed, from which clips are cut."""

import threading
from collections import deque
from collections.abc import Iterator
from copy import copy

import av
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from oddwatch.arrays import Pixels
from oddwatch.video.decoder import Decoder
from oddwatch.video.demuxer import Packet
from oddwatch.video.frames import FrameSpec, Sampler, Span
from oddwatch.video.scaling import Scaler
from oddwatch.video.seeking import PacketRuns

_KEPT_S = 60.0
_MAX_BYTES = 64 << 20


class PacketBuffer:
    def __init__(self, stream: VideoStream, *, knows_display_order: bool) -> None:
        codec = stream.codec_context
        self._name, self._extradata = codec.name, codec.extradata
        self._layout = (codec.width, codec.height, codec.pix_fmt)
        self._knows_display_order = knows_display_order
        self._packets: deque[Packet] = deque()
        self._bytes = 0
        self._lock = threading.Lock()

    def add(self, packet: Packet) -> None:
        with self._lock:
            self._packets.append(copy(packet))
            self._bytes += packet.size
            while self._bytes > _MAX_BYTES or packet.time_s - self._packets[0].time_s > _KEPT_S:
                self._bytes -= self._packets.popleft().size

    def pictures(self, span: Span, spec: FrameSpec) -> Iterator[tuple[Pixels, float]]:
        """Takes the packets now, and decodes them when iterated, on whichever thread does that."""
        with self._lock:
            return self._decoded(list(self._packets), span, spec)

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
