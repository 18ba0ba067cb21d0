"""Making footage in other forms, and reading what came of it."""

import csv
import os
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

import oddwatch
from oddwatch.video import reader
from oddwatch.video.frames import Frame, FrameSpec, Gap

RUNNER_AT_S = 6.0
HELD_OUT = "Train021.mp4"
_QUICK = {
    "libx264": {"preset": "veryfast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=1"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "b": "2M"},
    "libsvtav1": {"preset": "12"},
    "mpeg4": {"b": "3M", "bf": "2"},
    "mpeg2video": {"b": "3M", "bf": "2"},
    "mjpeg": {"b": "8M"},
}


def numbered(count, width=160, height=96):
    """Grey pictures whose left edge spells their number, and whose top right corner is white."""
    texture = np.random.default_rng(0).integers(90, 160, (height, width), np.uint8)
    for number in range(count):
        picture = np.roll(texture, number, axis=1)
        for bit, rows in enumerate(np.array_split(np.arange(height), 12)):
            picture[rows, : width // 4] = 225 if number >> bit & 1 else 30
        picture[: height // 4, -width // 4 :] = 255
        yield picture


def number_of(pixels):
    bands = np.array_split(pixels[:, : pixels.shape[1] // 5], 12)
    return sum(int(band.mean() > 128) << bit for bit, band in enumerate(bands))


def encode(
    path,
    pictures,
    *,
    codec="libx264",
    container=None,
    fps=20,
    times_s=None,
    pixels=None,
    options=(),
    prepare=None,
    muxing=None,
):
    pictures = list(pictures)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    tick = Fraction(1, fps if times_s is None else 1000)
    with av.open(f"file:{path}", "w", container, container_options=muxing or {}) as output:
        stream = output.add_stream(
            codec, fps, options={"g": "10", **_QUICK.get(codec, {}), **dict(options)}
        )
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = pixels or ("yuvj420p" if codec == "mjpeg" else "yuv420p")
        stream.codec_context.time_base = tick
        if pixels == "gray":
            stream.codec_context.color_range = 2  # full
        if prepare:
            prepare(output, stream)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "rgb24")
            if picture.ndim == 2:
                frame = frame.reformat(format="rgb24")
            frame.pts, frame.time_base = (
                number if times_s is None else round(times_s[number] * 1000),
                tick,
            )
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    if codec == "libsvtav1" and hasattr(os, "sched_setscheduler"):
        # As root it makes its caller real-time, which every later test's programs would inherit.
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    return Path(path)


def read_all(path, *, fps=None, spec=None, spans=reader.WHOLE):
    items = list(reader.read(reader.probe(Path(path), fps), spec or FrameSpec(160, 96), spans))
    return [i for i in items if isinstance(i, Frame)], [i for i in items if isinstance(i, Gap)]


def colour_frames(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def seen_by(model, path, fps=None):
    """(picture, time) pairs as the model's detector gets them."""
    frames, _ = read_all(path, fps=fps, spec=oddwatch.load_model(model).frame_spec)
    return [(frame.pixels, frame.time_s) for frame in frames if frame.pixels is not None]


def events_in(model, timed_pictures, **options):
    monitor = oddwatch.Monitor(model, **options)
    ended = [
        event for picture, time_s in timed_pictures for event in monitor.push(picture, time_s).ended
    ]
    return ended + monitor.finish()


def unusual(events):
    return [event for event in events if event.kind == "unusual"]


def rows(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
