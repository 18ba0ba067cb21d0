"""Each form that recorders write gives the right frames at the right times."""

import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

import oddwatch
from oddwatch.errors import FootageError, UsageError
from oddwatch.video import reader
from oddwatch.video.frames import FrameSpec, GapKind, Sampler, Span
from tests.support.footage import encode, number_of, numbered, read_all
from tests.support.programs import program

COUNT = 40


def assert_right(path, times_s=None, *, fps=None, count=COUNT):
    frames, gaps = read_all(path, fps=fps)
    assert [number_of(frame.pixels) for frame in frames] == list(range(count))
    assert [frame.index for frame in frames] == list(range(count))
    expected = np.arange(count) / 20 if times_s is None else times_s
    assert [frame.time_s for frame in frames] == pytest.approx(expected, abs=0.002)
    assert not gaps
    return frames


@pytest.mark.parametrize(
    ("codec", "container"),
    [
        *(("libx264", c) for c in ("mp4", "matroska", "avi", "mov", "mpegts", "flv")),
        *(("libx265", c) for c in ("mp4", "matroska", "mpegts")),
        *(("mjpeg", c) for c in ("avi", "mov", "matroska")),
        *(("mpeg4", c) for c in ("avi", "mp4", "mpegts")),
        *((codec, c) for codec in ("libvpx-vp9", "libsvtav1") for c in ("webm", "mp4")),
        ("mpeg2video", "mpeg"),
        ("libx264", "mpeg"),
    ],
)
def test_codecs_and_containers_under_a_misleading_name(tmp_path, codec, container):
    assert_right(encode(tmp_path / "clip.mp4", numbered(COUNT), codec=codec, container=container))


@pytest.mark.parametrize(("codec", "container"), [("libx264", "h264"), ("libx265", "hevc")])
def test_raw_streams_use_their_own_rate_unless_given_one(tmp_path, codec, container):
    path = encode(tmp_path / "clip.264", numbered(COUNT), codec=codec, container=container)
    assert_right(path)
    assert_right(path, np.arange(COUNT) / 5, fps=5)


def test_a_raw_stream_with_no_rate_asks_for_one(tmp_path):
    path = encode(tmp_path / "clip.mjpeg", numbered(COUNT), codec="mjpeg", container="mjpeg")
    with pytest.raises(FootageError, match="--fps"):
        reader.probe(path)
    assert_right(path, fps=20)


def test_fps_leaves_files_with_times_alone(tmp_path):
    assert_right(encode(tmp_path / "clip.mp4", numbered(COUNT)), fps=3)


def test_a_dahua_file(tmp_path):
    with av.open(
        str(encode(tmp_path / "raw.264", numbered(COUNT), container="h264", options={"bf": "0"}))
    ) as raw:
        packets = [(bytes(packet), packet.is_keyframe) for packet in raw.demux() if packet.size]
    with (tmp_path / "clip.dav").open("wb") as file:
        for number, (content, is_key) in enumerate(packets):
            extension = bytes((0x80, 0, 20, 12, 0x81, 0, 2, 20))
            size = (32 + len(extension) + len(content)).to_bytes(4, "little")
            date = 24 << 26 | 1 << 22 | 1 << 17 | number // 20
            head = (
                b"DHAV"
                + bytes((0xFD if is_key else 0xFC, 0, 0, 0))
                + number.to_bytes(4, "little")
                + size
            )
            stamps = date.to_bytes(4, "little") + (50 * number).to_bytes(2, "little")
            file.write(
                head + stamps + bytes((len(extension), 0)) + extension + content + b"dhav" + size
            )
    assert_right(tmp_path / "clip.dav")


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts"])
def test_a_variable_rate_down_to_one_frame_a_second(tmp_path, container):
    times_s = np.cumsum([0, *[0.04] * 14, *[1.0] * 10, *[0.2] * 15])
    assert_right(
        encode(tmp_path / "clip", numbered(COUNT), container=container, times_s=times_s), times_s
    )


def test_a_wrong_rate_count_and_duration_in_the_header(tmp_path):
    times_s = np.arange(COUNT) / 20
    path = encode(tmp_path / "clip.mkv", numbered(COUNT), fps=90, times_s=times_s)
    content = path.read_bytes()
    at = content.index(b"\x44\x89\x88") + 3
    path.write_bytes(content[:at] + np.array(9e6, ">f8").tobytes() + content[at + 8 :])
    assert_right(path)
    assert reader.probe(path).duration_s == pytest.approx(2)

    path = encode(tmp_path / "clip.avi", numbered(COUNT), codec="mjpeg")
    content = bytearray(path.read_bytes())
    for at in (content.index(b"avih") + 24, content.index(b"strh") + 40):
        content[at : at + 4] = (5000).to_bytes(4, "little")
    path.write_bytes(content)
    assert_right(path)


@pytest.mark.parametrize(
    ("container", "start_s"), [("mp4", 7), ("matroska", 500), ("mpegts", 2**33 / 90000 - 1)]
)
def test_a_start_that_is_not_zero_or_a_clock_that_wraps(tmp_path, container, start_s):
    times_s = start_s + np.arange(COUNT) / 20
    assert_right(encode(tmp_path / "clip", numbered(COUNT), container=container, times_s=times_s))


def test_a_clock_that_steps_back_and_a_size_that_changes(tmp_path):
    first = encode(tmp_path / "a.ts", numbered(20), times_s=100 + np.arange(20) / 20)
    later = list(numbered(COUNT, 320, 192))[20:]
    second = encode(tmp_path / "b.ts", later, times_s=np.arange(20) / 20)
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    frames = assert_right(tmp_path / "both.ts")
    assert [frame.index for frame in frames if frame.follows_break] == [0, 20]


def test_two_streams_end_to_end_with_a_pause_between(tmp_path):
    times_s, pictures = np.r_[np.arange(20), 12000 + np.arange(20)] / 20, list(numbered(COUNT))
    halves = (
        encode(tmp_path / "half.ts", pictures[part], times_s=1 + times_s[part]).read_bytes()
        for part in (slice(20), slice(20, COUNT))
    )
    (tmp_path / "both.ts").write_bytes(b"".join(halves))
    frames, gaps = read_all(tmp_path / "both.ts")
    assert [frame.time_s for frame in frames] == pytest.approx(times_s)
    assert [gap.kind for gap in gaps] == [GapKind.NOT_RECORDED]


@pytest.mark.parametrize("container", ["matroska", "mpegts", "mpeg"])
def test_a_pause_in_recording_keeps_its_time_and_is_reported(tmp_path, container):
    times_s = np.r_[np.arange(20), 12000 + np.arange(20)] / 20
    options = {"container": container, "times_s": times_s, "options": {"bf": "0", "crf": "1"}}
    frames, gaps = read_all(encode(tmp_path / "clip", numbered(COUNT), **options))
    unstamped = container == "mpeg"  # the first frame after the pause shares a pack
    assert (
        sum(f.time_s != pytest.approx(t) for f, t in zip(frames, times_s, strict=True)) == unstamped
    )
    assert [(gap.kind, gap.start_s, gap.end_s) for gap in gaps] == [
        (GapKind.NOT_RECORDED, pytest.approx(1, abs=0.06), pytest.approx(600, abs=0.06))
    ]


@pytest.mark.parametrize(("first_clamped", "b_frames"), [(15, "0"), (1, "0"), (20, "2")])
def test_frames_that_are_stamped_one_tick_apart_keep_their_pace(tmp_path, first_clamped, b_frames):
    plain = encode(tmp_path / "plain.mp4", numbered(COUNT), options={"bf": b_frames})
    with av.open(str(plain)) as source, av.open(str(tmp_path / "clamped.mp4"), "w") as output:
        stream, last = output.add_stream_from_template(source.streams.video[0]), 0
        for number, packet in enumerate(packet for packet in source.demux() if packet.size):
            if number >= first_clamped:
                packet.pts = packet.dts = last + 1
            packet.stream, last = stream, max(last, packet.pts)
            output.mux(packet)
    frames, gaps = read_all(tmp_path / "clamped.mp4", fps=20, spec=FrameSpec(160, 96, 10))
    seen = [number_of(frame.pixels) for frame in frames if frame.pixels is not None]
    assert not gaps and len(frames) == COUNT and 0 < min(np.diff(seen)) <= max(np.diff(seen)) <= 3
    assert frames[-1].time_s == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_flags(tmp_path, turns):
    sideways = (np.ascontiguousarray(np.rot90(picture, -turns)) for picture in numbered(COUNT))
    path = encode(
        tmp_path / "clip.mp4",
        sideways,
        prepare=lambda _, stream: stream.set_display_rotation(90 * turns),
    )
    assert_right(path)
    assert reader.probe(path).aspect == pytest.approx(160 / 96)


def test_pixels_that_are_not_square(tmp_path):
    def widen(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = encode(tmp_path / "clip.mp4", numbered(COUNT, 80), prepare=widen)
    assert_right(path)
    assert reader.probe(path).aspect == pytest.approx(160 / 96)


def test_interlacing_and_odd_sizes(tmp_path):
    assert_right(encode(tmp_path / "a.ts", numbered(COUNT), options={"flags": "+ildct+ilme"}))
    assert_right(encode(tmp_path / "b.mkv", numbered(COUNT, 161, 97), pixels="yuv444p"))


@pytest.mark.parametrize("pixels", ["yuv420p", "yuvj420p", "yuv420p10le", "yuv422p", "gray"])
def test_every_depth_and_range_gives_the_same_grey_levels(tmp_path, pixels):
    frames = assert_right(encode(tmp_path / "clip.mkv", numbered(COUNT), pixels=pixels))
    assert frames[0].pixels[10:80, 5:30].mean() == pytest.approx(30, abs=3)
    assert frames[0].pixels[4:18, -30:].mean() == pytest.approx(255, abs=3)


def test_audio_and_data_tracks_before_the_video(tmp_path):
    video = encode(tmp_path / "video.mp4", numbered(COUNT))
    (tmp_path / "words.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nhello\n")
    inputs = ["-f", "lavfi", "-i", "sine=d=2", "-i", tmp_path / "words.srt", "-i", video]
    tracks = ["-map", "0", "-map", "1", "-map", "2", "-c:v", "copy", "-c:a", "aac"]
    subprocess.run(
        [program("ffmpeg"), "-v", "error", *inputs, *tracks, tmp_path / "all.mkv"], check=True
    )
    assert_right(tmp_path / "all.mkv")


@pytest.mark.parametrize(
    "name", ["a b.mp4", "café 前门.mp4", "100%d.mp4", "12:30:00.mp4", "http:x.mp4", "-v.mp4"]
)
def test_awkward_names(tmp_path, name):
    assert_right(encode(tmp_path / "clip.mp4", numbered(COUNT)).rename(tmp_path / name))


@pytest.mark.parametrize("bits", [8, 16])
def test_frames_without_padding_in_any_case_among_strays(tmp_path, bits):
    for number, picture in enumerate(numbered(COUNT)):
        pixels = picture if bits == 8 else picture.astype(np.uint16) * 257
        Image.fromarray(pixels).save(
            tmp_path / ("Frame{}.PNG" if number % 3 else "frame{}.png").format(number + 1)
        )
    for stray in ("._frame1.png", "notes.txt", "thumb.png", "logo2.png", ".DS_Store"):
        (tmp_path / stray).write_bytes(b"stray")
    frames = assert_right(tmp_path, fps=20)
    assert frames[0].pixels[0, 0] == 30
    with pytest.raises(FootageError, match="--fps"):
        reader.probe(tmp_path)


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts", "avi", "mpeg", "h264"])
def test_any_part_reads_as_it_does_within_the_whole(once, container):
    path = once(
        f"long.{container}", lambda path: encode(path, numbered(700), container=container, fps=10)
    )
    for spans in ([Span(0.5, 1)], [Span(33.33, 35), Span(36, 36.5), Span(66)]):
        frames, gaps = read_all(path, spans=spans)
        wanted = [n for n in range(700) if any(s.start_s <= n / 10 < s.end_s for s in spans)]
        assert [(f.index, number_of(f.pixels), round(f.time_s * 10)) for f in frames] == [
            (n, n, n) for n in wanted
        ]
        assert not gaps


def test_about_ten_frames_a_second_are_analysed(tmp_path):
    frames, _ = read_all(
        encode(tmp_path / "clip.mkv", numbered(90), fps=30), spec=FrameSpec(160, 96, 10)
    )
    assert [frame.index for frame in frames if frame.pixels is not None] == list(range(0, 90, 3))


@pytest.mark.parametrize(
    ("name", "count", "duration_s", "size"),
    [
        ("traffic.mp4", 576, 23.04, (1280, 720)),
        ("traffic-variable-rate.mp4", 576, 34.52, (1280, 720)),
        ("ip-camera.265", 175, 14.0, (2560, 1920)),
        ("segment.ts", 134, 8.93, (391, 300)),
        ("rotated.mp4", 17, 0.57, (270, 480)),
        ("non-zero-start.mp4", 12, 0.4, (199, 112)),
    ],
)
def test_real_files(data, name, count, duration_s, size):
    clip = reader.probe(data / "formats" / name)
    frames, gaps = read_all(clip.path, spec=FrameSpec(64, 48, 1))
    assert (len(frames), frames[0].time_s, gaps, (clip.width, clip.height)) == (count, 0, [], size)
    assert clip.duration_s == pytest.approx(duration_s, abs=0.01)


@pytest.mark.parametrize("steps_s", [[0.04] * 79, [0.02] * 30 + [1.0] * 9 + [0.07] * 40])
@pytest.mark.parametrize(
    ("codec", "size", "options"),
    [
        ("libx264", (160, 96), {"bf": "3", "b_strategy": "0"}),
        ("libx264", (1280, 720), {"bf": "3", "b_strategy": "0"}),
        ("libx265", (160, 96), {"x265-params": "log-level=none:bframes=3:b-adapt=0"}),
        ("libx265", (160, 96), {"x265-params": "log-level=none:temporal-layers=4:b-adapt=0"}),
    ],
    ids=["h264", "h264 on frame threads", "hevc", "hevc with temporal layers"],
)
def test_leaving_spare_frames_undecoded_changes_no_analysed_picture(
    tmp_path, steps_s, codec, size, options
):
    times_s, options = np.cumsum([0, *steps_s]), {"g": "30", **options}
    path = encode(
        tmp_path / "clip.mp4", numbered(80, *size), codec=codec, times_s=times_s, options=options
    )
    (every, _), (sampled, gaps) = read_all(path), read_all(path, spec=FrameSpec(160, 96, 10))
    sampler = Sampler(10)
    assert not gaps and [frame.time_s for frame in sampled] == [frame.time_s for frame in every]
    for whole, frame in zip(every, sampled, strict=True):
        assert np.array_equal(frame.pixels, whole.pixels if sampler.wants(whole.time_s) else None)


def test_a_hardware_decoder_that_is_not_there_is_refused(odd, model, tmp_path, monkeypatch):
    monkeypatch.setenv("ODDWATCH_DECODER", "Abacus")
    with pytest.raises(UsageError, match=r"ODDWATCH_DECODER is 'abacus'.* only cpu"):
        oddwatch.scan(odd, tmp_path / "results", model=model)
    assert not (tmp_path / "results").exists()


@pytest.mark.gpu
def test_a_gpu_decodes_the_same_pictures(odd, monkeypatch):
    recording, spec = reader.probe(odd), FrameSpec(96, 56)
    on_cpu = [pixels for _, pixels in reader.pictures(recording, spec, Span())]
    monkeypatch.setenv("ODDWATCH_DECODER", "cuda")
    try:
        on_gpu = [pixels for _, pixels in reader.pictures(recording, spec, Span())]
    except UsageError as error:
        pytest.skip(str(error))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1)
