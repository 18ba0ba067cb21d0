"""Packets to pictures in display order: exactly one for each, whether or not it decodes."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame

from oddwatch.video.demuxer import Packet

# Damage lasts until the next key frame. A stream that has none is trusted again after this.
_MAX_DISTRUST_S = 12.0
_MAX_PENDING = 256
_EMPTY_PACKET_BYTES = 8  # MPEG-4's "nothing changed" packets, which give no picture


@dataclass(slots=True)
class Picture:
    time_s: float
    image: VideoFrame | None
    lost: bool = False
    follows_jump: bool = False


class Decoder:
    def __init__(self, codec: VideoCodecContext, *, knows_display_order: bool) -> None:
        self._codec = codec
        self._knows_display_order = knows_display_order
        self._pending: dict[int, Packet] = {}
        self._failed = self._is_sparing = False
        codec.skip_frame = "DEFAULT"
        self._keys_since_damage = 0
        self._damaged_at_s: float | None = None

    def pictures(self, packets: Iterable[Packet]) -> Iterator[Picture]:
        for number, packet in enumerate(packets):
            if packet.is_shown:
                self._pending[number] = packet
            if packet.data is not None:
                # Numbering the packets lets each picture be traced to the one it came from.
                packet.data.pts = packet.data.dts = number
                if packet.is_spare != self._is_sparing:
                    self._is_sparing = packet.is_spare
                    self._codec.skip_frame = "NONREF" if packet.is_spare else "DEFAULT"
                yield from self._decode(packet)
            if len(self._pending) > _MAX_PENDING:
                yield from self._give_up(list(self._pending)[: _MAX_PENDING // 2])
        for _ in range(_MAX_PENDING):  # an error interrupts the flush
            if (yield from self._decode(None)):
                break
        yield from self._give_up(list(self._pending))
        self._codec.flush_buffers()

    def _decode(self, packet: Packet | None) -> Generator[Picture, None, bool]:
        try:
            images = self._codec.decode(packet.data if packet else None)
        except av.EOFError:
            return True
        except av.FFmpegError:
            self._failed = True
            return False
        for image in images:
            yield from self._accept(image)
        return True

    def _accept(self, image: VideoFrame) -> Iterator[Picture]:
        if not self._pending:
            return
        # Packed B-frames come out under a number that is already taken.
        number = image.pts if image.pts in self._pending else min(self._pending)
        packet = self._pending.pop(number)
        knows_order = self._knows_display_order and not packet.is_time_guessed
        is_guessing = not knows_order and self._codec.has_b_frames
        if is_guessing:
            self._take_next_time(packet, number, is_key=image.key_frame)
        passed = [n for n, other in self._pending.items() if other.time_s < packet.time_s]
        if passed:
            yield from self._give_up(passed)
        if image.is_corrupt or (packet.follows_wipe and not image.key_frame):
            self._damaged_at_s, self._keys_since_damage = packet.time_s, 0
        elif self._damaged_at_s is not None:
            self._keys_since_damage += image.key_frame
            # Guessed times are right again only once a whole group of pictures has come out.
            has_healed = self._keys_since_damage >= (2 if is_guessing else 1)
            if has_healed or packet.time_s - self._damaged_at_s > _MAX_DISTRUST_S:
                self._damaged_at_s, self._failed, self._keys_since_damage = None, False, 0
        lost = self._damaged_at_s is not None or packet.follows_wipe
        yield Picture(packet.time_s, None if lost else image, lost, packet.follows_jump)

    def _take_next_time(self, packet: Packet, number: int, *, is_key: bool) -> None:
        """Pictures come out in display order, so each takes the earliest time that is left.

        Whatever went in before a key frame and is not out by then never will be, and goes first.
        """
        overdue = [other for n, other in self._pending.items() if is_key and n < number]
        waiting = [other for n, other in self._pending.items() if not (is_key and n < number)]
        packets = [*overdue, packet, *waiting]
        for other, time_s in zip(packets, sorted(other.time_s for other in packets), strict=True):
            other.time_s = time_s

    def _give_up(self, numbers: list[int]) -> Iterator[Picture]:
        packets = sorted(map(self._pending.pop, numbers), key=lambda packet: packet.time_s)
        # One packet with no picture and no error is a second field or a hidden reference frame.
        with_content = sum(p.size > _EMPTY_PACKET_BYTES and not p.is_spare for p in packets)
        damaged = self._failed or with_content > 1 or any(p.near_loss for p in packets)
        for packet in packets:
            if damaged:
                self._damaged_at_s = packet.time_s
            yield Picture(packet.time_s, None, self._damaged_at_s is not None)
