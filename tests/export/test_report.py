"""report.html, from disk, in a real browser."""

import shutil

import oddwatch
from tests.support.programs import wait_for
from tests.support.stores import add_copies


def test_it_opens_offline_zooms_and_plays(results, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((results / "report.html").as_uri())
    page.locator("#events .event").wait_for()
    assert page.locator("h1").inner_text() == "1 unusual event in 15.9 s of footage"
    assert "faster than usual" in page.locator("#events .event").inner_text()

    box = page.locator(".u-over").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 50, steps=3)
    page.mouse.up()
    assert [round(end) for end in page.evaluate("[...views.values()][0].timeline.shown")] == [4, 8]

    page.keyboard.press("j")
    page.keyboard.press("p")
    wait_for(lambda: page.locator("video").evaluate("video => video.currentTime") > 0.2)
    assert all(url.startswith(("file:", "data:")) for url in requests)


def test_names_stay_text_and_gaps_are_shown_on_a_phone(odd, model, tmp_path, page):
    name = '<!--<script>x<img src=x onerror="document.title=1">$style{{a}}'
    (tmp_path / "in").mkdir()
    shutil.copy(odd, tmp_path / "in" / f"{name}.mp4")
    (tmp_path / "in" / f"{name}.avi").touch()
    report = oddwatch.scan(
        oddwatch.Footage(tmp_path / "in", group_by="file"), tmp_path / "out", model=model
    ).report
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(report.as_uri())
    page.get_by_text("Camera and timeline").click()
    page.get_by_text("could not be analysed").last.click()
    assert page.locator("h3").inner_text() == name and page.title() == "oddwatch report"
    assert f"{name}.avi is empty" in page.locator(".gaps").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_forwarded_alone_it_has_every_picture_and_no_dead_button(results, tmp_path, page):
    add_copies(results, 47)
    alone = shutil.copy(results / "report.html", tmp_path / "alone.html").as_uri()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(alone)
    page.get_by_text("The clips did not come with this page").wait_for()
    assert page.locator("#events .event").first.bounding_box()["y"] < 350
    page.get_by_role("button", name="Show more").click()
    pictures = page.locator("#events img")
    wait_for(lambda: pictures.count() == 48)
    assert pictures.evaluate_all("all => all.every((image) => image.src.startsWith('data:'))")
    assert not page.locator(".play").count()

    preview = page.context.browser.new_context(java_script_enabled=False).new_page()
    preview.goto(alone)
    assert "48 unusual events" in preview.locator("main").inner_text()
    assert preview.locator(".event", has_not_text="top moment").locator("img").count() == 48
