"""Fragmented MP4, as HLS and DASH store it: a file of pictures, and another with their header."""

import struct
from difflib import SequenceMatcher
from pathlib import Path

from oddwatch.errors import FootageError
from oddwatch.paths import as_text

_FRAGMENT_STARTS = (b"styp", b"sidx", b"moof", b"emsg", b"prft")
_MAX_HEADER_BYTES, _MAX_FRAGMENT_BYTES = 1 << 20, 512 << 20


def is_fragment(head: bytes) -> bool:
    return head[4:8] in _FRAGMENT_STARTS


def is_header(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _MAX_HEADER_BYTES:
        return False
    content, position, boxes = path.read_bytes(), 0, set()
    while position + 8 <= len(content):
        length, tag = struct.unpack_from(">I4s", content, position)
        boxes.add(tag)
        position += max(length, 8)
    return (
        position == len(content)
        and b"moov" in boxes
        and b"mdat" not in boxes
        and b"mvex" in content
    )


def with_header(fragment: Path) -> bytes:
    if fragment.stat().st_size > _MAX_FRAGMENT_BYTES:
        raise FootageError(
            f"{as_text(fragment)} is an MP4 fragment of over {_MAX_FRAGMENT_BYTES >> 20} MB."
        )
    usual = fragment.with_name("init.mp4")
    found = [usual] if is_header(usual) else filter(is_header, fragment.parent.glob("*init*"))
    # Each of a folder's streams has a header of its own, named like its fragments.
    header = max(
        sorted(found),
        key=lambda path: SequenceMatcher(None, path.stem, fragment.stem).ratio(),
        default=None,
    )
    if header is None:
        raise FootageError(
            f"{as_text(fragment)} is an MP4 fragment, and no header (init.mp4) is beside it."
        )
    return header.read_bytes() + fragment.read_bytes()
