"""Reaching parts of a file without decoding what lies between them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from oddwatch.video.demuxer import Packet
from oddwatch.video.frames import Span

# A stream with hardly any key frames is decoded from where it is, not held in memory.
_MAX_HELD_BYTES = 64 << 20
_MAX_REORDERED = 16


class PacketRuns:
    """The runs of packets that cover `spans`. Each starts at a key frame."""

    def __init__(self, packets: Iterable[Packet], spans: Sequence[Span]) -> None:
        self._packets = packets
        self._spans = spans

    def __iter__(self) -> Iterator[tuple[int, Iterator[Packet]]]:
        """Each run, with the number of frames that were left out up to its start."""
        for left_out, run in groupby(self._select(), key=lambda pair: pair[0]):
            yield left_out, (packet for _, packet in run)

    def _select(self) -> Iterator[tuple[int, Packet]]:
        ahead = sorted(self._spans, key=lambda span: -span.start_s)
        held: list[Packet] = []
        held_bytes = left_out = beyond = 0
        needed = False
        for packet in self._packets:
            # Because of reordering, frames inside a span may follow ones that are past it.
            beyond = beyond + 1 if ahead and packet.time_s >= ahead[-1].end_s else 0
            if beyond > _MAX_REORDERED:
                ahead.pop()
                beyond = 0
            if not ahead:
                return
            if packet.is_key and packet.time_s <= ahead[-1].start_s:
                left_out += sum(other.is_shown for other in held)
                held, held_bytes, needed = [], 0, False
            held.append(packet)
            held_bytes += packet.size
            needed |= packet.time_s >= ahead[-1].start_s or held_bytes > _MAX_HELD_BYTES
            if needed:
                yield from ((left_out, other) for other in held)
                held, held_bytes = [], 0
