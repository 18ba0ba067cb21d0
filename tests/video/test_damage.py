"""Damage is survived, and never passes in silence."""

import socket
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from oddwatch.errors import FootageError
from oddwatch.video import reader
from oddwatch.video.frames import FrameSpec, GapKind
from tests.support.footage import encode, number_of, numbered, read_all

COUNT = 120
FORMS = [
    ("libx264", "mp4"),
    ("libx264", "matroska"),
    ("libx264", "mpegts"),
    ("libx265", "mp4"),
    ("mpeg4", "avi"),
    ("mjpeg", "avi"),
    ("libvpx-vp9", "webm"),
]


@pytest.fixture(params=FORMS, ids="-".join)
def whole(request, once):
    codec, container = request.param
    muxing = {"movflags": "faststart"} if container == "mp4" else {}
    return once(
        f"whole-{codec}.{container}",
        lambda path: encode(path, numbered(COUNT), codec=codec, container=container, muxing=muxing),
    )


def read_damaged(tmp_path, content):
    (tmp_path / "damaged").write_bytes(content)
    return read_all(tmp_path / "damaged", spec=FrameSpec(160, 96, 10))


def test_a_wiped_stretch_is_a_gap_and_the_rest_keeps_its_numbers(whole, tmp_path):
    content = bytearray(whole.read_bytes())
    start, length = len(content) * 45 // 100, len(content) // 10
    content[start : start + length] = bytes(length)
    frames, gaps = read_damaged(tmp_path, content)
    assert [frame.index for frame in frames] == list(range(COUNT))
    assert {gap.kind for gap in gaps} == {GapKind.DAMAGED}
    good = [frame for frame in frames if not frame.lost]
    assert COUNT / 2 < len(good) < COUNT
    late = [f for f in good if f.time_s > gaps[-1].end_s and f.pixels is not None]
    assert late and all(number_of(f.pixels) == f.index == round(f.time_s * 20) for f in late)
    assert all(
        after.follows_break for before, after in pairwise(frames) if before.lost and not after.lost
    )


@given(share=st.floats(0, 0.97))
def test_a_cut_off_file_says_so(whole, tmp_path, share):
    content = whole.read_bytes()
    # A transport stream that is cut between two packets is a whole, shorter stream.
    cut = int(len(content) * share) | 1
    try:
        frames, gaps = read_damaged(tmp_path, content[:cut])
    except FootageError:
        assert share < 0.2
        return
    assert gaps[-1].kind is GapKind.CUT_OFF
    assert sum(not frame.lost for frame in frames) > COUNT * share - 25


def trimmed(path):
    """A flipped time stamp can make a valid file whose edit list hides frames from any player."""
    with av.open(path) as container:
        return sum(packet.is_discard for packet in container.demux(video=0))


@given(seed=st.integers(0, 10**6), flips=st.integers(1, 12))
def test_flipped_bits_lose_no_frame_in_silence(whole, tmp_path, seed, flips):
    content, random = bytearray(whole.read_bytes()), np.random.default_rng(seed)
    for at in random.integers(len(content), size=flips):
        content[at] ^= 1 << int(random.integers(8))
    try:
        frames, gaps = read_damaged(tmp_path, content)
    except FootageError:
        return
    assert gaps or sum(not frame.lost for frame in frames) >= COUNT - trimmed(tmp_path / "damaged")
    assert all(np.diff([frame.time_s for frame in frames]) > 0)
    assert all(
        any(gap.start_s <= frame.time_s <= gap.end_s for gap in gaps)
        for frame in frames
        if frame.lost
    )


def test_an_mp4_cut_before_its_index_is_named_as_such(tmp_path):
    path = encode(tmp_path / "clip.mp4", numbered(COUNT))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(FootageError, match=r"clip\.mp4 is cut off before its index"):
        reader.probe(path)


def test_bad_and_missing_pictures(tmp_path):
    for number, picture in enumerate(numbered(20)):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    (tmp_path / "5.png").write_bytes((tmp_path / "5.png").read_bytes()[:200])
    (tmp_path / "12.png").unlink()
    frames, gaps = read_all(tmp_path, fps=10)
    assert [frame.index for frame in frames if frame.lost] == [5, 12]
    assert [(gap.start_s, gap.end_s) for gap in gaps] == [(0.5, 0.6), (1.2, 1.3)]


def test_the_damaged_tiff_in_ped1(data):
    frames, _ = read_all(data / "formats" / "one-bad-frame", fps=10)
    assert [frame.lost for frame in frames] == [False] * 3 + [True] + [False] * 3


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile secret.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nsecret.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nhttp://127.0.0.1:{port}/a.ts\n#EXT-X-ENDLIST\n",
        "v=0\nc=IN IP4 127.0.0.1\nm=video {port} RTP/AVP 96\n",
    ],
)
def test_a_playlist_opens_nothing(tmp_path, playlist):
    encode(tmp_path / "secret.ts", numbered(10))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        (tmp_path / "clip.mp4").write_text(playlist.format(port=listener.getsockname()[1]))
        with pytest.raises(FootageError, match="is not video"):
            reader.probe(tmp_path / "clip.mp4")
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_8k_is_read_and_anything_larger_is_refused(tmp_path):
    path = encode(tmp_path / "8k.avi", [np.zeros((4320, 7680), np.uint8)], codec="mjpeg")
    assert reader.probe(path).width == 7680
    with av.open(str(tmp_path / "huge.mkv"), "w") as output:
        stream = output.add_stream("mjpeg", 10, width=9000, height=6000, pix_fmt="yuvj420p")
        output.mux(stream.encode(av.VideoFrame(9000, 6000, "yuvj420p")))
    (tmp_path / "frames").mkdir()
    Image.new("1", (9000, 6000)).save(tmp_path / "frames" / "1.png")
    for name in ("huge.mkv", "frames"):
        with pytest.raises(FootageError, match="40 million pixels"):
            reader.probe(tmp_path / name, 10)


def test_a_long_hole_in_the_numbers_is_a_gap_and_a_second_series_is_an_error(tmp_path):
    picture = Image.fromarray(next(numbered(1)))
    for number in (*range(20), *range(70, 90)):
        picture.save(tmp_path / f"front{number}.png")
    assert [(gap.start_s, gap.end_s) for gap in read_all(tmp_path, fps=10)[1]] == [(2, 7)]
    for number in range(20):
        picture.save(tmp_path / f"back{number}.png")
    with pytest.raises(FootageError, match="two series"):
        reader.probe(tmp_path, 10)


@pytest.mark.parametrize("where", ["at a key frame", "to the end"])
def test_whole_packets_of_a_transport_stream_that_are_zeroed_are_a_loss(tmp_path, where):
    path = encode(tmp_path / "clip.ts", numbered(COUNT), options={"bf": "0"})
    with av.open(str(path)) as container:
        keys = [packet.pos for packet in container.demux() if packet.is_keyframe]
    content = bytearray(path.read_bytes())
    start, end = keys[2], keys[9] if where == "at a key frame" else len(content)
    content[start:end] = bytes(end - start)
    _, gaps = read_damaged(tmp_path, content)
    assert gaps and all(gap.kind.is_loss for gap in gaps)
