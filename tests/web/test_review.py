"""oddwatch review: the API, its guards, and teaching from the browser."""

import http.client

import pytest
import requests

import oddwatch
from oddwatch.demo import scenarios
from oddwatch.web.access import Access
from tests.support import programs
from tests.support.programs import reviewing, wait_for

TOKEN = "a-long-enough-token"


def test_in_the_browser_play_draw_and_teach(results, odd, model, camera, page):
    with reviewing(results) as url:
        page.goto(url)
        page.locator("#events .play").click()
        wait_for(lambda: page.locator("video").evaluate("video => video.currentTime") > 0.2)

        page.get_by_role("button", name="Zones").click()
        canvas = page.locator("dialog canvas")
        size = canvas.bounding_box()
        for x, y in ((0.02, 0.7), (0.98, 0.7), (0.98, 0.99), (0.02, 0.99)):
            canvas.click(position={"x": x * size["width"], "y": y * size["height"]})
        with page.expect_response("**/api/zones*"):
            page.get_by_role("button", name="Save").click()

        page.locator("#events .event").focus()
        for key, words in (("n", "Marked normal"), ("u", "This is normal"), ("n", "Marked normal")):
            page.keyboard.press(key)
            page.locator("#events").get_by_text(words).wait_for()

    assert not oddwatch.scan(odd, results, model=model, clips=False).events
    # The lawn and its kerb are now ignored, and a cart is not a runner.
    other = camera.record(
        odd.with_name("odd-later.mp4"), scenarios.trespasser(0) + scenarios.cart(14), 24
    )
    assert [event.cues[0] for event in oddwatch.scan(other, results, model=model).events] == [
        "size"
    ]


def test_the_slider_shows_what_it_would_give_and_applies_it(results, page):
    with reviewing(results) as url:
        page.goto(url)
        page.get_by_label("Sensitivity").fill("-2")
        page.get_by_text("0.25 would give 0 events").wait_for()
        assert len(oddwatch.Results(results).events) == 1
        page.get_by_role("button", name="Use this").click()
        page.get_by_role("heading", name="No events").wait_for()
    assert '"events": [\n]' in (results / "events.json").read_text()


def test_the_api_pages_filters_and_refuses(results):
    (results / "clips/link.mp4").symlink_to(results / "oddwatch.db")
    with reviewing(results) as url:
        requests.put(
            f"{url}/api/sensitivity?camera=odd", json={"sensitivity": 1.2}
        ).raise_for_status()
        answer = requests.get(f"{url}/api/events?kind=moment&limit=1").json()
        assert len(answer["events"]) == 1 and answer["next_offset"] == (
            1 if answer["total"] > 1 else None
        )
        assert requests.get(f"{url}/api/events?camera=' OR 1=1 --").json()["events"] == []
        (event,) = requests.get(f"{url}/api/events?cue=speed&verdict=none").json()["events"]
        assert (
            requests.get(f"{url}/{event['clip']}", headers={"Range": "bytes=0-9"}).status_code
            == 206
        )
        line = requests.get(f"{url}/api/timeline?camera=odd&buckets=8").json()
        assert len(line["scores"]) <= 9 and max(line["scores"]) == pytest.approx(
            event["peak_score"], abs=1e-3
        )
        assert "/api/events" in requests.get(f"{url}/openapi.json").json()["paths"]

        assert requests.get(f"{url}/api/events?limit=1001").status_code == 422
        assert requests.get(f"{url}/api/events/nope").status_code == 404
        assert (
            requests.put(
                f"{url}/api/zones?camera=odd", json={"ignore": [[[0, 0], [9, 9], [0, 1]]]}
            ).status_code
            == 422
        )
        assert (
            requests.put(f"{url}/api/zones?camera=odd", data=bytes(1 << 20 | 1)).status_code == 413
        )
        for header in (
            {"Host": "example.test"},
            {"Origin": "http://example.test"},
            {"Origin": "null"},
        ):
            assert requests.get(f"{url}/api/events", headers=header).status_code == 403
        for path in (
            "/oddwatch.db",
            "/clips/../oddwatch.db",
            "/clips/%2e%2e/scores.csv",
            f"/clips/{results}/scores.csv",
            "/clips/link.mp4",
            "/clips/%00",
        ):
            connection = http.client.HTTPConnection(url.removeprefix("http://"))
            connection.request("GET", path)
            assert connection.getresponse().status == 404, path


def test_a_token_guards_everything_and_an_alerts_link_opens_one_clip(results):
    (event,) = oddwatch.Results(results).events
    with reviewing(results, ODDWATCH_TOKEN=TOKEN) as url, requests.Session() as browser:
        link = Access.of("127.0.0.1", int(url.rpartition(":")[2]), TOKEN).clip_url(event.id)
        assert (
            TOKEN not in link and requests.get(link).content == (results / event.clip).read_bytes()
        )
        assert requests.get(link.replace(event.id, "0" * 16)).status_code == 401
        browser.get(f"{url}/?token={TOKEN}")
        for path in (
            "",
            "api/events",
            "metrics",
            "healthz",
            event.clip,
            event.thumbnail,
            f"clip/{event.id}",
        ):
            assert requests.get(f"{url}/{path}?{link.partition('?')[2]}x").status_code == 401
            assert requests.get(f"{url}/{path}", headers={"Authorization": f"Bearer {TOKEN}"}).ok
            assert browser.get(f"{url}/{path}").ok


def test_any_other_address_needs_a_token(results):
    done = programs.oddwatch("review", results, "--host", "0.0.0.0", "--port", "0")
    assert done.returncode == 2 and "needs a token" in done.stderr
