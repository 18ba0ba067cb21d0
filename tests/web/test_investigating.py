"""The review page as an investigator uses it, in a real browser."""

import json
import shutil

import pytest
import requests
from playwright.sync_api import expect

import oddwatch
from oddwatch.demo import scenarios
from tests.support.footage import rows
from tests.support.programs import reviewing, wait_for
from tests.support.stores import add_copies


def drag(page, start, end):
    box = page.locator("dialog canvas").bounding_box()
    for step, (x, y) in enumerate((start, end)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        page.mouse.up() if step else page.mouse.down()


def click_timeline(page, share):
    plot = page.locator(".u-over").first
    plot.click(position={"x": share * plot.bounding_box()["width"], "y": 60})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_any_moment_can_be_seen_and_a_drawn_line_is_counted(results, page):
    with reviewing(results) as url:
        page.goto(url)
        click_timeline(page, 0.15)
        expect(page.locator(".moment")).to_contain_text("odd.mp4 at 0:02")
        wait_for(lambda: page.locator(".moment img").evaluate("image => image.naturalWidth"))
        page.locator(".moment .play").click()
        expect(page.locator(".moment")).to_contain_text("odd.mp4 at 0:03", timeout=20_000)

        press(page, "Search")
        page.get_by_label("Question").select_option("line")
        drag(page, (0.5, 0.01), (0.5, 0.99))
        press(page, "Find")
        counts = oddwatch.find(results, line="0.5,0 0.5,1").counts
        expect(page.locator("#matches h2")).to_contain_text(
            "{left} left, {right} right".format(**counts)
        )
        expect(page.locator("#matches .event")).to_have_count(sum(counts.values()))
        page.locator("#events").get_by_role("button", name="Similar").click()
        expect(page.locator("#matches h2")).to_have_text("The most similar tracks")


def test_no_event_is_skipped_and_verdicts_are_in_every_export(results, page):
    add_copies(results, 59)
    with reviewing(results) as url:
        page.goto(url)
        page.get_by_label("Review").select_option("none")
        cards = page.locator("#events .event")
        for count in range(1, 4):
            page.locator("#events").get_by_role("button", name="Real").first.click()
            expect(page.locator("h1")).to_contain_text(f"{count} marked real")
        press(page, "Show more")
        expect(cards).to_have_count(48)
        due = requests.get(f"{url}/api/events?verdict=none&limit=48").json()["events"]
        assert cards.evaluate_all("all => all.map((card) => card.event.id)") == [
            e["id"] for e in due
        ]
        cards.last.focus()
        page.keyboard.press("j")
        expect(cards.nth(48)).to_be_focused()
        page.keyboard.press("n")
        expect(page.locator("h1")).to_contain_text("3 marked real; 1 marked normal")

    verdicts = [row["verdict"] for row in rows(results / "events.csv") if row["verdict"]]
    exported = json.loads((results / "events.json").read_text())
    assert verdicts == ["real", "real", "real", "normal"]
    assert [e["verdict"] for e in exported["events"] + exported["marked_normal"]] == verdicts
    assert "3 marked real; 1 marked normal" in exported["cameras"][0]["headline"]
    page.goto((results / "report.html").as_uri())
    expect(page.get_by_text("Marked real", exact=True)).to_have_count(3)


def test_zones_are_dragged_edited_and_removed_one_by_one(results, page):
    with reviewing(results) as url:

        def saved():
            press(page, "Save")
            expect(page.locator("dialog")).to_have_count(0)
            expect(page.locator(".notice").last).to_contain_text("Saved")
            return requests.get(f"{url}/api/zones?camera=odd").json()["ignore"]

        page.goto(url)
        press(page, "Zones")
        drag(page, (0.1, 0.1), (0.3, 0.2))
        drag(page, (0.6, 0.1), (0.6, 0.1))
        press(page, "Save")
        expect(page.locator("dialog")).to_contain_text("no area yet")
        drag(page, (0.8, 0.2), (0.8, 0.2))
        assert [len(zone) for zone in saved()] == [4, 4]

        press(page, "Zones")
        press(page, "Remove zone 1")
        drag(page, (0.8, 0.2), (0.9, 0.3))
        (zone,) = saved()
        assert [*zone[0], *zone[2]] == pytest.approx([0.6, 0.1, 0.9, 0.3], abs=0.01)
    page.goto((results / "report.html").as_uri())
    expect(page.get_by_text("of the picture ignored")).to_be_visible()


def test_a_preview_has_no_buttons_and_applies_once(results, page):
    puts = []
    page.on("request", lambda request: request.method == "PUT" and puts.append(request))
    with reviewing(results) as url:
        requests.put(f"{url}/api/sensitivity?camera=odd", json={"sensitivity": 0.25})
        page.goto(url)
        page.get_by_label("Sensitivity").fill("0")
        page.get_by_text("Preview, 0:0").wait_for()
        click_timeline(page, 0.5)
        expect(page.locator(".moment .play")).to_be_visible()
        expect(page.get_by_role("button", name="Its event")).to_have_count(0)
        label = page.get_by_role("button", name="Use this").evaluate(
            "button => { button.click(); button.click(); return button.textContent }"
        )
        expect(page.locator(".notice")).to_contain_text("is now 1")
    assert label == "Applying…" and len(puts) == 1


def test_filters_follow_summer_time_and_the_camera(odd, model, camera, tmp_path, page):
    for name in ("a/cam1_20270327_120000.mp4", "a/cam1_20270329_120000.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(odd, tmp_path / name)
    camera.record(tmp_path / "b/cam2_20270329_130000.mp4", scenarios.walkers(8, seed=2), 8)
    footage = oddwatch.Footage(
        [tmp_path / "a", tmp_path / "b"], timezone="Europe/Paris", group_by="folder"
    )
    page.goto(oddwatch.scan(footage, tmp_path / "out", model=model, clips=False).report.as_uri())
    page.get_by_label("From").fill("2027-03-29T12:00")
    page.get_by_label("to ").fill("2027-03-29T12:00")
    expect(page.locator("#events .event")).to_have_count(1)
    expect(page.locator("#events .event")).to_contain_text("2027-03-29 12:00")
    names = page.evaluate(
        "views.get('a').timeline.shown.map((s) => views.get('a').timeline.name(s))"
    )
    assert [name[:16] for name in names] == ["2027-03-27 12:00", "2027-03-29 12:00"]

    page.reload()
    assert page.get_by_label("Reason").locator("option").all_inner_texts() == [
        "All reasons",
        "Speed",
    ]
    page.get_by_label("Camera").select_option("b")
    expect(page.get_by_label("Reason").locator("option")).to_have_count(1)
    expect(page.locator("#moments")).not_to_contain_text("cam1")
    expect(page.locator("#moments")).to_contain_text("cam2")


def test_many_cameras_get_their_timelines_as_they_come_into_sight(odd, model, tmp_path, page):
    for name in "abcde":
        shutil.copy(odd, tmp_path / f"{name}.mp4")
    footage = oddwatch.Footage(tmp_path, group_by="file", end=1)
    page.goto(oddwatch.scan(footage, tmp_path / "out", model=model, clips=False).report.as_uri())
    last = page.locator("section.card").nth(4)
    expect(last.locator("canvas")).to_have_count(0)
    last.scroll_into_view_if_needed()
    expect(last.locator("canvas")).to_have_count(1)
