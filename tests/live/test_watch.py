"""oddwatch watch against a real RTSP server, broker and browser."""

import base64
import json
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import av
import pytest
import requests

import oddwatch
from oddwatch.demo import scenarios
from oddwatch.live.camera import _Pictures
from oddwatch.live.capture import Capture, Captured
from oddwatch.video import reader
from oddwatch.video.stills import to_jpeg
from tests.support import programs
from tests.support.footage import colour_frames, encode, unusual
from tests.support.listeners import mjpeg_camera, subscriber, webhook
from tests.support.programs import (
    broker,
    free_port,
    publishing,
    rtsp_server,
    wait_for,
    watching,
)

PASSWORD = "s3cret-word"


def test_an_anomaly_reaches_everyone_and_no_alert_is_lost_in_an_outage(loop, model, tmp_path, page):
    rtsp, mqtt = free_port(), free_port()
    with ExitStack() as stack:
        hook = stack.enter_context(webhook())
        server, mosquitto = (
            stack.enter_context(rtsp_server(tmp_path, rtsp)),
            stack.enter_context(broker(tmp_path, mqtt)),
        )
        stack.enter_context(publishing(loop, rtsp))
        messages = stack.enter_context(subscriber(mqtt))
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        watch = stack.enter_context(watching(tmp_path, f"""
            [cameras.front]
            url = "rtsp://viewer:{PASSWORD}@127.0.0.1:{rtsp}/cam"
            model = "{model}"
            [cameras.mute]
            url = "rtsp://viewer:{PASSWORD}@127.0.0.1:{silent}/cam"
            [alerts]
            cooldown_s = 0
            webhook = "{hook.url}/hook"
            apprise = ["{hook.url.replace("http", "json")}/phone"]
            mqtt = {{ host = "127.0.0.1", port = {mqtt} }}
        """))  # fmt: skip

        def posted(path):
            return [body for _, at, body in hook.received if at == path]

        def published():
            return {
                json.loads(payload)["id"] for topic, payload in messages if topic.endswith("/event")
            }

        alert = wait_for(lambda: [body for body in posted("/hook") if body["kind"] == "unusual"])[0]
        assert (
            "faster" in alert["reason"]
            and base64.b64decode(alert["picture_jpeg_base64"])[:2] == b"\xff\xd8"
        )
        wait_for(lambda: alert["id"] in published())
        assert wait_for(lambda: [b for b in posted("/phone") if alert["clip_url"] in b["message"]])[
            0
        ]["attachments"]
        discovery = json.loads(dict(messages)["homeassistant/binary_sensor/oddwatch-front/config"])
        assert dict(messages)[discovery["availability_topic"]] == b"online"
        wait_for(lambda: (discovery["state_topic"], b"ON") in messages)
        wait_for(lambda: requests.get(alert["clip_url"]).status_code == 200)
        assert reader.probe(tmp_path / "site" / alert["clip"]).duration_s > 4
        page.goto(watch.url)
        page.locator(f"#event-{alert['id']} .play").wait_for()
        wait_for(
            lambda: page.locator("img.live").first.evaluate("image => image.naturalWidth") == 640
        )

        server.kill()
        mosquitto.kill()
        hook.status = 503
        wait_for(lambda: watch.states() == {"front": "signal_lost", "mute": "signal_lost"})
        stack.enter_context(rtsp_server(tmp_path, rtsp))
        stack.enter_context(publishing(loop, rtsp))
        earlier = len(watch.events(kind="unusual"))
        wait_for(lambda: len(watch.events(kind="unusual")) > earlier)
        assert sorted(event["camera"] for event in watch.events(kind="signal_lost")) == [
            "front",
            "mute",
        ]

        due = {event["id"] for event in watch.events()}
        hook.status = 200
        stack.enter_context(broker(tmp_path, mqtt))
        wait_for(lambda: due <= published() and due <= {body["id"] for body in posted("/hook")})
        assert 'oddwatch_frames_dropped_total{camera="front"}' in watch.get("/metrics").text

        shown = [
            watch.get(path).content
            for path in ("/", "/metrics", "/api/status", "/api/overview", "/api/events")
        ]
        watch.send_signal(signal.SIGTERM)
        assert watch.wait(20) == 0
        wait_for(lambda: dict(messages)[discovery["availability_topic"]] == b"offline")
    stored = [
        path.read_bytes()
        for path in (tmp_path / "log", *(tmp_path / "site").rglob("*"))
        if path.is_file()
    ]
    assert not any(
        PASSWORD.encode() in content for content in (*shown, *stored, *(p for _, p in messages))
    )


def test_after_kill_9_events_remain_and_waiting_alerts_go_out(loop, model, tmp_path):
    with webhook() as hook:
        hook.status = 500
        config = f'[cameras.a]\nurl = "{loop}"\nmodel = "{model}"\n[alerts]\nwebhook = "{hook.url}"'
        with watching(tmp_path, config) as watch:
            (first,) = wait_for(watch.events)
        hook.status = 200
        with watching(tmp_path, config) as watch:
            wait_for(lambda: watch.states() == {"a": "ended"} and hook.received)
            again, same = watch.events(order="newest")
            assert (same["id"], same["is_ongoing"]) == (first["id"], False)
            assert [body["id"] for *_, body in hook.received] == [first["id"]]
            assert (
                watch.get(f"/api/events/{again['id']}").json()["alerts"][0]["state"]
                == "suppressed: cool-down"
            )


def test_an_mjpeg_camera_learns_first_and_then_alerts(camera, tmp_path):
    pictures = [
        to_jpeg(picture)
        for picture, _ in camera.film(
            scenarios.walkers(22, seed=1, per_minute=60) + scenarios.runner(14), 22
        )
    ]
    with (
        mjpeg_camera(pictures, 10) as server,
        watching(tmp_path, f'learn_minutes = 0.2\n[cameras.a]\nurl = "{server.url}"') as watch,
    ):
        wait_for(lambda: watch.states() == {"a": "learning"})
        assert "starts to alert in" in watch.get("/api/status").json()["cameras"][0]["detail"]
        wait_for(lambda: watch.events(kind="unusual"))
        assert (tmp_path / "site/a.model").exists()


def test_a_replayed_file_ends_the_watch_and_keeps_the_seconds_before(odd, model, tmp_path):
    clip = encode(tmp_path / "clip.mp4", colour_frames(odd)[60:], options={"g": "100"})
    oddwatch.watch(clip, tmp_path / "site", model=model)
    (event,) = unusual(oddwatch.Results(tmp_path / "site").events)
    assert reader.probe(tmp_path / "site" / event.clip).duration_s > event.end_s - event.start_s + 5
    assert (
        "belongs to oddwatch watch"
        in programs.oddwatch("scan", clip, "-o", tmp_path / "site").stderr
    )


def test_a_full_queue_is_dropped_whole_and_a_second_stall_is_an_overload():
    capture = Capture(None, threading.Event())
    for count, is_overloaded in ((100, False), (30, True)):
        for number in range(count):
            capture._offer(Captured(None, None, number, False))
        assert capture.is_overloaded == is_overloaded
        taken = capture.frames.get().time_s
    waiting = [captured.time_s for captured in capture.frames.queue]
    assert capture.dropped == 128 - len(waiting) and [taken, *waiting] == list(range(taken, 30))


def test_a_clip_gives_way_to_waiting_frames_until_the_watch_stops():
    capture = Capture(None, stop := threading.Event())
    capture._offer(Captured(None, None, 0, False))
    connection = SimpleNamespace(pixel_aspect=1, buffer=SimpleNamespace(pictures=lambda *_: "ab"))
    pictures = _Pictures(capture, connection, av.VideoFrame(64, 48))
    assert list(pictures.between(None)) == ["a", "b"], "analysis itself never waits"
    with ThreadPoolExecutor() as background:
        clip = background.submit(list, pictures.between(None))
        assert not wait([clip], 0.2).done
        stop.set()
        assert clip.result(10) == ["a", "b"]


def test_analysis_resumes_after_a_stretch_of_bad_pictures_on_one_connection(
    camera, model, tmp_path
):
    good = [to_jpeg(picture) for picture, _ in camera.film(scenarios.runner(2), 7)]
    with mjpeg_camera([*good[:15], *[good[0][:200]] * 70, *good], 10) as server:
        config = f'[cameras.a]\nurl = "{server.url}"\nmodel = "{model}"'
        with watching(tmp_path, config) as watch:
            wait_for(lambda: watch.events(kind="unusual"))
            assert len(watch.events(kind="signal_lost")) == 1
            assert watch.get("/api/status").json()["cameras"][0]["reconnects"] == 0


def test_a_url_without_its_scheme_is_not_echoed(tmp_path):
    done = programs.oddwatch("watch", f"me:{PASSWORD}@127.0.0.1/a", "-o", tmp_path / "site")
    assert done.returncode == 1 and "rtsp://" in done.stderr and "s3cret" not in done.stderr


def test_on_a_full_disk_it_still_alerts_and_says_so(loop, model, tmp_path, page):
    rtsp = free_port()
    with rtsp_server(tmp_path, rtsp, "a#b?c"), publishing(loop, rtsp), webhook() as hook:
        config = f"""
            [cameras.front]
            url = "RTSP://viewer:a#b?c@127.0.0.1:{rtsp}/cam"
            model = "{model}"
            [cameras.broken]
            url = "{loop}"
            model = "{loop}"
            [alerts]
            cooldown_s = 0
            webhook = "{hook.url}"
        """
        with watching(tmp_path, config, disk="16m") as watch:
            wait_for(lambda: watch.states()["front"] == "watching")
            assert (
                "not an oddwatch model"
                in wait_for(lambda: watch.events(camera="broken"))[0]["reason"]
            )
            filler = Path(f"/proc/{watch.pid}/root{tmp_path}/site/filler")
            with pytest.raises(OSError):
                filler.write_bytes(bytes(16 << 20))
            wait_for(lambda: watch.get("/healthz").status_code == 503)
            hook.received[:] = [one for one in hook.received if one[2]["kind"] != "unusual"]
            wait_for(lambda: {"disk_full", "unusual"} <= {b["kind"] for *_, b in hook.received})
            page.goto(watch.url)
            page.get_by_text("Results cannot be saved: disk full").first.wait_for()

            filler.unlink()
            wait_for(lambda: watch.get("/healthz").json()["status"] == "ok")
            assert {b["id"] for *_, b in hook.received} <= {e["id"] for e in watch.events()}


def test_waiting_for_a_key_frame_is_no_lost_signal(camera, model, tmp_path):
    options = {"g": "100", "bf": "0", "sc_threshold": "0"}
    video = encode(tmp_path / "a.mp4", (p for p, _ in camera.film([], 10)), fps=10, options=options)
    rtsp = free_port()
    with rtsp_server(tmp_path, rtsp), publishing(video, rtsp):
        url = f"rtsp://viewer:{PASSWORD}@127.0.0.1:{rtsp}/cam"
        with watching(tmp_path, f'[cameras.a]\nurl = "{url}"\nmodel = "{model}"') as watch:
            wait_for(lambda: watch.states() == {"a": "watching"})
            assert not watch.events()
