"""Telling bytes that were wiped from bytes that are merely not video."""

from oddwatch.video.nameless import Nameless

_MAX_LOOK_BYTES = 1 << 20
_SYNC, _TS_PACKET_SIZES = b"\x47", (188, 192, 204)
# No sound file has this many zeros in a row. ASF pads its packets with them.
_MIN_ZEROS = {"mpeg": 1024, "flv": 256, "asf": 16384}


def is_wiped(container_format: str, file: Nameless, start: int, end: int) -> bool:
    """`start` is where a packet or the file begins."""
    if container_format != "mpegts" and container_format not in _MIN_ZEROS:
        return False
    content = file.peek(start, min(end - start, _MAX_LOOK_BYTES))
    if container_format != "mpegts":
        return bytes(_MIN_ZEROS[container_format]) in content
    if start == 0:  # a capture may begin in the middle of a packet
        return bytes(2 * _TS_PACKET_SIZES[0]) in content
    return all(content[lead::size].strip(_SYNC) for size in _TS_PACKET_SIZES for lead in (0, 4))
