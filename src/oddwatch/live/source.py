"""Opening a live source as packets whose times follow the wall clock."""

import math
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from oddwatch.errors import FootageError, UsageError
from oddwatch.live import tls
from oddwatch.live.config import CameraConfig
from oddwatch.live.urls import readings_of
from oddwatch.video import reader
from oddwatch.video.container import DECODER_OPTIONS, video_track
from oddwatch.video.demuxer import Demuxer, Packet
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S
from oddwatch.video.hardware import hardware_decoder
from oddwatch.video.timing import MIN_STEP_S
from oddwatch.video.videofile import packets_from

TIMEOUT_S = 5.0
_SCHEMES = ("rtsp", "rtsps", "http", "https")
_TLS_PORTS = {"rtsps": 322, "https": 443}
_RTSP_OPTIONS = {"rtsp_transport": "tcp", "allowed_media_types": "video"}
_NETWORK_OPTIONS = {
    "timeout": str(int(TIMEOUT_S * 1e6)),
    "analyzeduration": "500000",
    "fpsprobesize": "0",
    # A camera must not be able to make us read files, or fetch playlists.
    "protocol_whitelist": "rtsp,rtsps,rtp,tcp,tls,http,https",
    "format_whitelist": "rtsp,mpjpeg,mjpeg,jpeg_pipe,mpegts,mov,flv,h264,hevc",
}
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")

# Over a plain connection the options for TLS go unused, unless it is redirected.
warnings.filterwarnings("ignore", "The demuxer did not use", module=__name__)


class Source:
    def __init__(self, name: str, config: CameraConfig) -> None:
        """Errors name the camera and never the URL, which may hold a password."""
        url = config.url
        self._name, self._urls, self._config = name, [url], config
        self._hardware = hardware_decoder()
        self._is_device = url.startswith(("/dev/", "device:"))
        self.is_file = "://" not in url and not self._is_device
        if self.is_file:
            if not Path(url).is_file():
                could_hold_a_secret = any(mark in url for mark in "@?=:")
                raise FootageError(
                    f"{f'The source of {name}' if could_hold_a_secret else url} is not a file or a "
                    "device. A camera's URL starts with rtsp:// or http://."
                )
            self._recording = reader.probe(Path(url))
            if self._recording.track_count > 1:
                raise FootageError(f"{url} has several video tracks. Use oddwatch scan for it.")
        elif not self._is_device:
            if url.partition("://")[0].lower() not in _SCHEMES:
                raise UsageError(f"The URL of {name} must start with {', '.join(_SCHEMES)}.")
            self._urls = readings_of(url, f"The URL of {name}")

    @contextmanager
    def open(self, stop: Event) -> Iterator[tuple[VideoStream, Iterator[Packet], bool]]:
        """The stream, its packets timed from 0, and whether those times are display times."""
        if self.is_file:
            with packets_from(self._recording, 0.0) as (stream, packets, _):
                yield stream, _paced(iter(packets), stop), packets.knows_display_order
            return
        if self._is_device:
            container = _open_device(self._urls[0].removeprefix("device:"))
        else:
            container = self._connect()
        with container:
            stream = video_track(Path(self._name), container)
            yield stream, _timed(container, stream), True

    def _connect(self) -> InputContainer:
        options, limits = self._network_options(), (2 * TIMEOUT_S, TIMEOUT_S)
        try:
            return av.open(
                self._urls[0],
                "r",
                None,
                DECODER_OPTIONS,
                options,
                timeout=limits,
                hwaccel=self._hardware,
            )
        except av.HTTPUnauthorizedError:
            self._urls.reverse()  # next time, the other reading of the password
            raise

    def _network_options(self) -> dict[str, str]:
        config, address = self._config, urlsplit(self._urls[0])
        options = _NETWORK_OPTIONS | (_RTSP_OPTIONS if address.scheme.startswith("rtsp") else {})
        # For any URL, since a plain one may redirect to TLS.
        options |= tls.ffmpeg_options(config.ca_file, verify=config.verify_certificate)
        if config.verify_certificate and address.scheme in _TLS_PORTS:
            host, port = address.hostname or "", address.port or _TLS_PORTS[address.scheme]
            options["verifyhost"] = tls.name_to_verify(host, port, options["ca_file"], TIMEOUT_S)
        return options


def device_input(name: str, platform: str) -> tuple[str, str, dict[str, str]]:
    """FFmpeg's address, format and options for a camera that a person calls by that name."""
    if platform == "win32":
        return f"video={name.removeprefix('video=')}", "dshow", {"rtbufsize": "64M"}
    if platform == "darwin":  # it asks for 29.97 frames a second, which most cameras refuse
        return name if ":" in name else f"{name}:none", "avfoundation", {"framerate": "30"}
    return f"/dev/video{name}" if name.isdecimal() else name, "v4l2", {}


def _open_device(name: str) -> InputContainer:
    address, kind, options = device_input(name, sys.platform)
    return av.open(address, "r", kind, container_options=options)


def _paced(packets: Iterator[Packet], stop: Event) -> Iterator[Packet]:
    began_s = time.monotonic()
    for packet in packets:
        stop.wait(began_s + packet.time_s - time.monotonic())
        yield packet


def _timed(container: InputContainer, stream: VideoStream) -> Iterator[Packet]:
    """The camera's stamps where it has sane ones, since arrival times jitter; else arrival."""
    is_untimed, tick_s = container.format.name in _UNTIMED_FORMATS, float(stream.time_base or 0)
    began_s = shift_s = None
    latest_s, last_stamp_s = -0.04, math.inf
    for packet in Demuxer(container, stream, max_errors=1):
        assert packet.data is not None
        began_s = time.monotonic() if began_s is None else began_s
        if is_untimed:
            packet.time_s = max(time.monotonic() - began_s, latest_s + 0.01)
        elif packet.data.pts is None:
            packet.time_s = latest_s + 0.04
        else:
            stamp_s = packet.data.pts * tick_s
            is_stuck, last_stamp_s = abs(stamp_s - last_stamp_s) < MIN_STEP_S, stamp_s
            if is_stuck:
                shift_s = max(latest_s + MIN_STEP_S, time.monotonic() - began_s) - stamp_s
            elif shift_s is None or abs(stamp_s + shift_s - latest_s) > 2 * MAX_FRAME_INTERVAL_S:
                packet.follows_jump = shift_s is not None
                shift_s = max(latest_s + 0.04, time.monotonic() - began_s) - stamp_s
            packet.time_s = stamp_s + shift_s
        latest_s = max(latest_s, packet.time_s)
        yield packet
