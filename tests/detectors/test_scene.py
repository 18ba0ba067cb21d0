"""What the default detector must find, and what it must let pass."""

from dataclasses import replace
from datetime import datetime

import cv2
import numpy as np
import pytest

import oddwatch
from oddwatch import Footage
from oddwatch.demo import scenarios
from oddwatch.model.model import Model
from tests.support import nuisances
from tests.support.footage import HELD_OUT, events_in, seen_by, unusual


@pytest.mark.parametrize(
    ("plant", "duration_s", "words"),
    [
        (scenarios.runner, 10, "faster"),
        (scenarios.wrong_way, 16, "direction"),
        (scenarios.cart, 16, "size or shape"),
        (scenarios.trespasser, 16, "where almost nothing goes"),
        (scenarios.loiterer, 30, "stays"),
        (scenarios.person_down, 30, "person is down"),
        (scenarios.left_bag, 30, "newly there"),
        (scenarios.scattering_crowd, 16, "crowd scatters"),
    ],
)
def test_each_kind_is_found_once_and_named(camera, model, plant, duration_s, words):
    (event,) = events_in(
        model, camera.film(scenarios.walkers(duration_s, seed=4) + plant(3), duration_s)
    )
    assert event.kind == "unusual" and words in event.reason


@pytest.mark.parametrize("per_minute", [16, 2])
def test_ordinary_or_emptier_footage_is_quiet_from_its_first_frame(camera, model, per_minute):
    assert not events_in(
        model, camera.film(scenarios.walkers(60, seed=5, per_minute=per_minute), 60)
    )


def test_a_real_bag_left_behind(data, tmp_path):
    (event,) = oddwatch.scan(data / "left-bag.avi", tmp_path, clips=False).events
    left, top, right, bottom = event.box
    assert "stays" in event.reason and left < 0.68 < right and top < 0.82 < bottom


def test_real_traffic_played_backwards(data, tmp_path):
    traffic, model = data / "formats/traffic.mp4", tmp_path / "traffic.model"
    oddwatch.learn(Footage(traffic, end=15), model)
    pictures, times_s = zip(*seen_by(model, traffic)[150:], strict=True)
    assert not events_in(model, zip(pictures, times_s, strict=True))
    events = events_in(model, zip(pictures[::-1], times_s, strict=True))
    assert events and all(event.cues[0] == "direction" for event in events)


def test_a_real_exposure_jump_with_a_burned_in_clock(data, tmp_path):
    assert not unusual(
        oddwatch.scan(data / "formats/brightness-change.avi", tmp_path, clips=False).events
    )


@pytest.mark.parametrize("name", nuisances.ALL)
def test_a_nuisance_raises_no_alert_and_hides_no_anomaly(data, real_model, name):
    model, lay_over = real_model("UCSDped1/Train"), nuisances.ALL[name]
    walkers = seen_by(model, data / "UCSDped1/Train" / HELD_OUT)
    assert not [event for event in events_in(model, lay_over(walkers)) if event.alerts]
    cart = seen_by(model, data / "UCSDped1/Test/Test019.avi")[:130]
    assert any(event.end_s > 8 for event in unusual(events_in(model, lay_over(cart))))


def spoiled(camera, spoil):
    """Ten seconds of trouble between healthy stretches."""
    held = None
    for picture, time_s in camera.film(scenarios.walkers(25, seed=6), 25):
        held = picture if time_s < 5 else held
        yield (spoil(picture, held) if 5 <= time_s < 15 else picture), time_s


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("covered", lambda picture, _: cv2.randn(np.empty_like(picture), (25,) * 3, (2,) * 3)),
        ("moved", lambda picture, _: np.roll(picture, (25, 50), axis=(0, 1))),
        ("out_of_focus", lambda picture, _: cv2.GaussianBlur(picture, (0, 0), 4)),
        ("frozen", lambda _, held: held),
    ],
)
def test_camera_trouble_is_one_event_of_its_own_kind(camera, model, kind, spoil):
    (event,) = [event for event in events_in(model, spoiled(camera, spoil)) if event.alerts]
    assert (event.kind, event.start_s) == (kind, pytest.approx(5, abs=1.5))
    assert 14 < event.end_s < 19


def test_a_change_of_light_is_recorded_and_does_not_alert(camera, model):
    (event,) = events_in(model, spoiled(camera, lambda picture, _: picture // 2))
    assert (event.kind, event.alerts) == ("lighting", False)


@pytest.fixture(scope="module")
def night(once, camera):
    """Five minutes of a dark, noisy, empty street, and the same with one ordinary walker."""
    dark, walker = (
        replace(camera, light=0.15, noise=4, fps=5),
        scenarios.crossing(200, 0.7, rightward=True),
    )
    return [
        once(f"night-{len(sprites)}.mp4", lambda p, a=sprites: dark.record(p, a, 300, seed=len(a)))
        for sprites in ([], [walker])
    ]


@pytest.mark.parametrize("learned_from", ["itself", "the empty night", "day and night"])
def test_a_walker_in_an_empty_night_is_the_only_event(night, normal, tmp_path, learned_from):
    empty, visited = night
    footage = {"itself": None, "the empty night": [empty], "day and night": [normal, empty]}[
        learned_from
    ]
    model = footage and oddwatch.learn(footage)
    (event,) = oddwatch.scan(visited, tmp_path / "visited", model=model, clips=False).events
    assert event.kind == "unusual" and 200 < event.start_s < 206
    assert not oddwatch.scan(
        Footage(visited, end=150), tmp_path / "empty", model=model, clips=False
    ).events


def test_a_walker_is_nothing_at_noon_and_an_event_at_three_in_the_morning(camera, normal, tmp_path):
    floodlit = replace(camera, fps=5).record(tmp_path / "empty.mp4", [], 400)
    model = oddwatch.learn(
        Footage(floodlit, start_time="2027-01-01T03:00"),
        update=oddwatch.learn(Footage(normal, start_time="2027-01-01T12:00")),
    )
    for hour, expected in ((12, []), (3, ["timing"])):
        monitor = oddwatch.Monitor(model)
        for picture, time_s in camera.film([scenarios.crossing(0, 0.7, rightward=True)], 8):
            monitor.push(picture, time_s, clock=datetime(2027, 1, 2, hour))
        assert [event.cues[0] for event in monitor.finish()] == expected


@pytest.mark.parametrize("only", ["direction", None])
def test_a_state_that_does_not_fit_the_frames_is_refused(model, odd, tmp_path, only):
    whole = oddwatch.load_model(model)
    cut = {n: a[..., :9] for n, a in whole.state.items() if a.shape[-1] > 24 and only in (n, None)}
    with pytest.raises(oddwatch.ModelError, match="does not fit"):
        oddwatch.scan(odd, tmp_path, model=Model(whole.detector, whole.state | cut, whole.profile))
