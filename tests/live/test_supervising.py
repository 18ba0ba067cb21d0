"""A watch that is left running: its processes, its configuration, and its page."""

import re
import signal
import subprocess
import sys
from datetime import datetime

import psutil
import pytest
import requests
from playwright.sync_api import expect

from oddwatch.live.buffer import RecentVideo
from oddwatch.live.source import device_input
from oddwatch.video import reader
from oddwatch.video.frames import Span
from oddwatch.video.stills import display_spec
from oddwatch.video.videofile import packets_from
from tests.support.footage import encode, number_of, numbered
from tests.support.listeners import webhook
from tests.support.programs import free_port, oddwatch, publishing, rtsp_server, wait_for, watching


@pytest.fixture
def stream(loop, tmp_path):
    port = free_port()
    with rtsp_server(tmp_path, port), publishing(loop, port):
        yield f"rtsp://viewer:s3cret-word@127.0.0.1:{port}/cam"


def cameras(url, model, names):
    return "".join(f'[cameras.{name}]\nurl = "{url}"\nmodel = "{model}"\n' for name in names)


def workers(watch):
    return [one for child in psutil.Process(watch.pid).children() for one in child.children()]


def gaps(watch):
    return [gap["reason"] for gap in watch.get("/api/gaps").json()["gaps"]]


def test_a_killed_and_a_hung_process_come_back_alone(stream, model, tmp_path):
    with watching(tmp_path, cameras(stream, model, "abc")) as watch:
        wait_for(lambda: set(watch.states().values()) == {"watching"})
        killed, hung, spared = workers(watch)
        killed.kill()
        hung.suspend()
        wait_for(lambda: len(watch.events(kind="signal_lost")) == 2)
        wait_for(lambda: set(watch.states().values()) == {"watching"})
        outages = watch.events(kind="signal_lost", order="newest")
        assert {event["reason"] for event in outages} == {
            "Not watched: its process died (killed)",
            "Not watched: its process hung",
        }
        assert spared.is_running() and not hung.is_running()
        (lost,) = (gap for gap in watch.get("/api/gaps").json()["gaps"] if "hung" in gap["reason"])
        assert lost["end_s"] - lost["start_s"] > 12 and not any(e["is_ongoing"] for e in outages)
        left = workers(watch)
    assert not psutil.wait_procs(left, 10)[1], "they end with the watch, even if it is killed"


def test_the_file_applies_as_it_changes_and_a_bad_one_changes_nothing(stream, model, tmp_path):
    config = tmp_path / "cameras.toml"
    with webhook() as hook, watching(tmp_path, cameras(stream, model, "ab")) as watch:

        def problem():
            return watch.get("/healthz").json()["problems"].get("configuration", "")

        wait_for(lambda: watch.states() == {"a": "watching", "b": "watching"})
        before = set(workers(watch))
        for bad, complaint in (
            ("[cameras", "not valid TOML"),
            (cameras(stream, "gone.model", "a"), "gone.model"),
            (cameras(stream, model, "ab") + '[alerts.mqtt]\nhost = ""', "mqtt.host"),
        ):
            config.write_text(bad)
            wait_for(lambda complaint=complaint: complaint in problem().removeprefix("The change"))
        assert set(workers(watch)) == before

        config.write_text(cameras(stream, model, "ac") + f'[alerts]\nwebhook = "{hook.url}"')
        wait_for(lambda: watch.states() == {"a": "watching", "c": "watching"} and hook.received)
        assert len(before & set(workers(watch))) == 1 and not problem()


def test_the_page_tells_the_truth_from_learning_to_the_morning_after(stream, model, tmp_path, page):
    page.on("dialog", lambda dialog: dialog.accept())
    with watching(tmp_path, f'[cameras.a]\nurl = "{stream}"') as watch:
        wait_for(lambda: watch.states() == {"a": "learning"})
        page.goto(watch.url)
        expect(page.locator("h1")).to_contain_text("Learning until")
        expect(page.locator(".headline")).to_contain_text("Learning what is normal")
        watch.send_signal(signal.SIGTERM)
        expect(page.get_by_text("Unknown: oddwatch cannot be reached")).to_be_visible(
            timeout=20_000
        )
        expect(page.get_by_text("Old picture, from")).to_be_visible()
        assert watch.wait(20) == 0

    with watching(tmp_path, cameras(stream, model, "a")) as watch:
        page.goto(watch.url)
        expect(page.get_by_label("Order")).to_have_value("newest")
        page.locator("b.alarm", has_text="Something unusual").wait_for()
        expect(page.locator(".gaps")).to_contain_text("oddwatch was not running", timeout=20_000)
        expect(page.locator(".gaps")).to_contain_text(f"from {datetime.now():%Y-%m-}")
        assert "it was learning" in gaps(watch)[-1]

        page.get_by_role("button", name="Zones").click()
        expect(page.locator("dialog canvas")).to_have_attribute("width", "640")
        page.get_by_role("button", name="Cancel").click()
        page.locator("#events .play").first.click()
        video = page.locator("#events video").element_handle()
        card = video.evaluate_handle("video => video.closest('.event')")
        card.evaluate("card => updateCard(card, { ...card.event, end_s: 99, is_ongoing: true })")
        assert video.evaluate("video => video.isConnected") and "going on" in card.inner_text()


def test_an_alerts_link_on_a_phone_and_signing_in(stream, model, tmp_path, page):
    token, dead = "a+long&secret/token", f"rtsp://127.0.0.1:{free_port()}/cam"
    page.set_viewport_size({"width": 360, "height": 700})
    with webhook() as hook:
        config = cameras(stream, model, "a") + cameras(dead, model, "b")
        config += f'[alerts]\nwebhook = "{hook.url}"\n[http]\ntoken = "{token}"'
        with watching(tmp_path, config) as watch:
            wait_for(lambda: {"unusual", "signal_lost"} <= {b["kind"] for *_, b in hook.received})
            links = {body["kind"]: body["clip_url"] for *_, body in hook.received}
            page.goto(links["signal_lost"])
            expect(page.locator("main")).to_contain_text("No signal")
            wait_for(lambda: requests.get(links["unusual"]).status_code == 200)
            page.goto(links["unusual"])
            wait_for(lambda: page.locator("video").evaluate("video => video.currentTime") > 0.2)
            expect(page.locator("main")).to_contain_text("faster than usual")
            page.get_by_role("button", name="Real").click()
            expect(page.locator("main")).to_contain_text("Marked real")
            other, key = links["signal_lost"].partition("?")[0], links["unusual"].partition("?")[2]
            for url in (other, f"{watch.url}/api/events", watch.url):
                assert requests.get(f"{url}?{key}").status_code == 401
            assert requests.post(f"{other}/verdict?{key}&verdict=real").status_code == 401

            page.goto(watch.url)
            for typed, words in (("wrong", "not the token"), (token, "1 marked real")):
                page.get_by_label("Token").fill(typed)
                page.get_by_role("button", name="Sign in").click()
                expect(page.locator("main")).to_contain_text(words)
            expect(page.get_by_text("b: No signal").first).to_be_visible()
            assert requests.Session().get(f"{watch.url}/?token={token}").ok
            page.goto("about:blank")


def test_a_script_with_no_main_guard_runs_once(model, tmp_path):
    video = encode(tmp_path / "a.mp4", numbered(10, 384, 216))
    call = f"oddwatch.watch({str(video)!r}, {str(tmp_path / 'site')!r}, model={str(model)!r})"
    (tmp_path / "mine.py").write_text(f"import oddwatch\nprint('once')\n{call}")
    done = subprocess.run([sys.executable, tmp_path / "mine.py"], capture_output=True, timeout=100)
    assert (done.stdout, done.stderr) == (b"once\n", b"")


def test_raw_video_keeps_its_whole_minute(tmp_path, monkeypatch):
    monkeypatch.setattr("oddwatch.live.buffer._MAX_BYTES", 200_000)
    path = encode(tmp_path / "raw.avi", numbered(60), codec="rawvideo", fps=10)
    with packets_from(reader.probe(path), 0.0) as (stream, packets, _):
        recent = RecentVideo(stream, knows_display_order=True)
        for packet in packets:
            recent.add(packet)
            for image in stream.codec_context.decode(packet.data):
                recent.add_picture(image, packet.time_s, 1.0)
    pictures = recent.pictures(Span(0.3, 5), display_spec(160 / 96))
    assert [number_of(picture) for picture, _ in pictures] == list(range(3, 50))


@pytest.mark.parametrize(
    ("name", "platform", "address"),
    [
        ("Integrated Camera", "win32", ("video=Integrated Camera", "dshow")),
        ("video=Integrated Camera", "win32", ("video=Integrated Camera", "dshow")),
        ("0", "darwin", ("0:none", "avfoundation")),
        ("0", "linux", ("/dev/video0", "v4l2")),
    ],
)
def test_devices_are_named_as_ffmpeg_wants(name, platform, address):
    assert device_input(name, platform)[:2] == address


SLOW = """
import os, time
from oddwatch.detectors.difference import Difference

class Slow(Difference):
    def observer(self):
        return self

    def observe(self, pixels, time_s):
        time.sleep(0.6 * os.path.exists("overload"))
        return pixels
"""


def test_a_camera_that_cannot_be_kept_up_with_is_not_watched(stream, loop, tmp_path, monkeypatch):
    (tmp_path / "slow.py").write_text(SLOW)
    monkeypatch.chdir(tmp_path)
    oddwatch("learn", loop, "-o", "slow.model", "--detector", "slow:Slow")
    with watching(tmp_path, cameras(stream, "slow.model", "a") + 'detector = "slow:Slow"') as watch:
        wait_for(lambda: watch.states() == {"a": "watching"})
        (tmp_path / "overload").touch()
        wait_for(lambda: any("faster than this machine" in gap for gap in gaps(watch)))
        assert watch.states() == {"a": "trouble"}
        assert watch.events(kind="signal_lost")[0]["reason"].startswith("Not watched")


def test_a_request_that_fails_as_the_page_opens_leaves_no_old_state(stream, tmp_path, page):
    with watching(tmp_path, f'[cameras.a]\nurl = "{stream}"') as watch:
        wait_for(lambda: watch.states() == {"a": "learning"})
        for lost in ("overview?", "events?", "timeline?", "events/"):
            page.goto("about:blank")
            page.route(re.compile(re.escape(f"api/{lost}")), lambda route: route.abort(), times=1)
            page.goto(watch.url + "#event-gone")
            expect(page.locator("b.learning")).to_be_visible(timeout=20_000)
            with page.route("**/api/status?*", lambda route: route.abort()):
                expect(page.locator("b.warn")).to_contain_text("cannot be reached", timeout=20_000)
