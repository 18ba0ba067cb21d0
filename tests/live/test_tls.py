"""Certificates are checked, against a real RTSP server and broker."""

import ssl
from threading import Event

import av
import pytest

from oddwatch import FootageError, UsageError
from oddwatch.live import tls
from oddwatch.live.config import CameraConfig
from oddwatch.live.source import Source
from oddwatch.video.stills import to_jpeg
from tests.support.footage import colour_frames
from tests.support.listeners import mjpeg_camera
from tests.support.programs import (
    broker,
    certificate,
    free_port,
    publishing,
    rtsp_server,
    wait_for,
    watching,
)


def test_a_camera_that_signs_its_own_is_refused_until_it_is_trusted(loop, model, tmp_path):
    certificate(tmp_path)
    certificate(tmp_path, "other")
    (tmp_path / "broker").mkdir()
    certificate(tmp_path / "broker", address="127.0.0.1")
    plain, secure, mqtt = free_port(), free_port(), free_port()
    trust = {
        "default": "",
        "wrong": 'ca_file = "other.crt"',
        "trusted": 'ca_file = "server.crt"',
        "unchecked": "verify_certificate = false",
    }
    url = f"rtsps://viewer:s3cret-word@127.0.0.1:{secure}/cam"
    config = "".join(
        f'[cameras.{name}]\nurl = "{url}"\nmodel = "{model}"\n{line}\n'
        for name, line in trust.items()
    )
    config += f'[alerts.mqtt]\nhost = "127.0.0.1"\nport = {mqtt}\nca_file = "broker/server.crt"'
    with (
        rtsp_server(tmp_path, plain, tls_port=secure),
        publishing(loop, plain),
        broker(tmp_path / "broker", mqtt, tls=True),
        watching(tmp_path, config) as watch,
    ):
        wait_for(lambda: list(watch.states().values()) == ["signal_lost"] * 2 + ["watching"] * 2)
        for name in ("default", "wrong"):
            assert "self-signed" in watch.details()[name] and "ca_file" in watch.details()[name]
        path = f"/api/events/{watch.events(camera='default')[0]['id']}"
        wait_for(lambda: watch.get(path).json()["alerts"][0]["state"] == "sent")


def first_packet(folder, loop, **config):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.crt", folder / "server.key")
    with (
        mjpeg_camera(list(map(to_jpeg, colour_frames(loop))), 50, context) as server,
        Source("a", CameraConfig(url=server.url, **config)).open(Event()) as (_, packets, _),
    ):
        return next(packets)


def test_an_authority_of_the_system_or_ones_own_is_trusted(loop, tmp_path, monkeypatch):
    authority = str(certificate(tmp_path, "authority"))
    certificate(tmp_path, address="127.0.0.1", signer="authority")
    assert first_packet(tmp_path, loop, ca_file=authority).size
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    assert first_packet(tmp_path, loop).size


def test_only_a_cameras_own_certificate_may_bear_another_name(loop, tmp_path):
    authority = certificate(tmp_path, "authority")
    own = certificate(tmp_path, signer="authority")
    with pytest.raises(FootageError, match="address mismatch"):
        first_packet(tmp_path, loop, ca_file=str(authority))
    assert first_packet(tmp_path, loop, ca_file=str(own)).size


def test_the_connection_that_carries_the_video_is_checked_too(loop, tmp_path, monkeypatch):
    certificate(tmp_path, address="127.0.0.1")
    monkeypatch.setattr(tls, "name_to_verify", lambda host, *_: host)
    with pytest.raises(av.FFmpegError):
        first_packet(tmp_path, loop)


def test_a_ca_file_that_is_no_certificate_is_named(loop):
    with pytest.raises(UsageError, match="holds no PEM certificate"):
        CameraConfig(url="", ca_file=str(loop))
