"""Copying part of a recording without re-encoding it."""

import io
from collections.abc import Iterator

import av

from oddwatch.video.framefolder import timed_pictures
from oddwatch.video.frames import Span
from oddwatch.video.recording import Recording
from oddwatch.video.seeking import PacketRuns
from oddwatch.video.videofile import packets_from

_MAX_DELAY_FRAMES = 4
# A file keeps its kind of container; vendors' own ones become Matroska.
_CONTAINERS = {
    "mov": ("mov", ".mov"),
    "avi": ("avi", ".avi"),
    "mpegts": ("mpegts", ".ts"),
    "mpeg": ("mpegts", ".ts"),
    "h264": ("h264", ".264"),
    "hevc": ("hevc", ".265"),
}


def copy_span(recording: Recording, span: Span) -> Iterator[tuple[str, bytes]]:
    """The end of a file name, and its content: the video's own packets from the key frame before
    `span`, or the frames' own files."""
    if recording.is_folder:
        for _, time_s, path in timed_pictures(recording):
            if path and span.start_s <= time_s < span.end_s:
                yield f"/{path.name}", path.read_bytes()
        return
    with packets_from(recording, span.start_s) as (stream, packets, _):
        kind, suffix = _CONTAINERS.get(
            stream.container.format.name.partition(",")[0], ("matroska", ".mkv")
        )
        if kind == "mov" and stream.codec_context.name in ("h264", "hevc", "av1", "vp9", "mpeg4"):
            kind, suffix = "mp4", ".mp4"
        content, tick_s = io.BytesIO(), float(stream.time_base or 1)
        with av.open(content, "w", kind) as output:
            copy = output.add_stream_from_template(stream, opaque=True)
            first_s, last_dts = None, None
            for packet in (packet for _, run in PacketRuns(packets, [span]) for packet in run):
                if (data := packet.data) is None:
                    continue
                first_s = packet.time_s if first_s is None else first_s
                delay = 0 if data.pts is None or data.dts is None else data.pts - data.dts
                stamp = round((packet.time_s - first_s) / tick_s)
                dts = stamp - delay if packets.knows_display_order else stamp
                if data.dts is None and packets.knows_display_order and last_dts is None:
                    dts = stamp - round(_MAX_DELAY_FRAMES * recording.frame_interval_s / tick_s)
                elif last_dts is not None and (data.dts is None or dts <= last_dts):
                    dts = last_dts + 1
                data.dts = last_dts = dts
                data.pts, data.stream = (
                    max(stamp if packets.knows_display_order else dts + delay, dts),
                    copy,
                )
                output.mux(data)
        yield suffix, content.getvalue()
