"""A person down, things that come and go, and light, which is none of these."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import oddwatch
from oddwatch import Footage
from oddwatch.demo import scenarios
from oddwatch.demo.scenarios import Sprite
from oddwatch.features.boxes import covered
from tests.support.footage import events_in, seen_by, unusual
from tests.support.nuisances import lamp_shadows

# Model-labelled from contact sheets: what, when, and the bottle's middle.
BOTTLES = [
    ("removed", 6.5, 0.1), ("appeared", 12, 0.12), ("removed", 17, 0.12), ("removed", 17, 0.48),
    ("appeared", 23, 0.48), ("appeared", 28, 0.12), ("removed", 31.5, 0.84), ("appeared", 36, 0.84),
]  # fmt: skip


def led_by(events, *cues):
    return [event for event in events if event.leading_cue in cues]


def parked(start_s, stay_s, x=0.4):
    """A cart that drives in, and after a while drives on. At time 0 it is there already."""
    route = ((start_s, x, 0.7), (start_s + stay_s, x, 0.7), (start_s + stay_s + 3, 1.2, 0.7))
    return Sprite("cart", ((start_s - 3, -0.2, 0.7), *route), 3)


def test_real_falls_in_a_bedroom(data, real_model):
    model, found = real_model("falls-bedroom/train"), 0
    for path in (data / "falls-bedroom/test").iterdir():
        frames = seen_by(model, path)
        down = led_by(events_in(model, frames), "down")
        assert len(down) <= 1 and all(event.end_s > frames[-1][1] - 0.5 for event in down)
        found += len(down)
    assert found >= 4


def test_half_of_the_office_falls_and_no_sitting_or_bending(data, tmp_path):
    results = oddwatch.scan(data / "falls-office", tmp_path, clips=False, jobs=1)
    sources = {event.source.rpartition("/")[2] for event in led_by(results.events, "down")}
    assert len(sources) >= 15 and all(source.startswith("fall-") for source in sources)


def test_a_person_down_alarms_within_5_s_and_until_they_rise(camera, model):
    walking, lying = scenarios.person_down(1, stay_s=15)
    risen = Sprite("person", scenarios.loiterer(1, 15)[0].route[2:], walking.look)
    (event,) = events_in(model, camera.film([walking, lying, risen], 28))
    assert event.leading_cue == "down" and 0 < event.start_s - lying.start_s < 5
    assert lying.end_s - 0.5 < event.end_s < lying.end_s + 3


def test_nobody_is_down_where_people_usually_lie(camera):
    lying = [sprite for n in range(5) for sprite in scenarios.person_down(18 * n, stay_s=9)]
    model = oddwatch.learn(camera.film(lying, 90))
    assert not led_by(events_in(model, camera.film(scenarios.person_down(1), 16)), "down")


def test_each_real_bottle_taken_or_put_back_is_shown_before_and_after(data, tmp_path):
    results = oddwatch.scan(data / "changes/bottles.mp4", tmp_path, jobs=1)
    changes = led_by(results.events, "removed", "appeared")
    assert len(changes) == len(BOTTLES)
    for cue, time_s, x in BOTTLES:
        (event,) = (
            e
            for e in led_by(changes, cue)
            if e.box[0] < x < e.box[2] and 0 < e.start_s - time_s < 3.5
        )
        assert event.began_s == pytest.approx(time_s, abs=1.5)
        pair = np.asarray(Image.open(tmp_path / event.thumbnail).convert("L"))
        rows, columns = pair.shape[0], pair.shape[1] // 2
        cap = np.s_[
            rows * 3 // 10 : rows * 2 // 5, int((x - 0.05) * columns) : int((x + 0.05) * columns)
        ]
        has_cap = [half[cap].min() < 60 for half in np.hsplit(pair, 2)]
        assert has_cap == [cue == "removed", cue == "appeared"]


def test_a_cart_that_leaves_is_removed_and_leaves_no_ghost(camera, model):
    events = events_in(model, camera.film([parked(0, 8)], 28))
    (event,) = led_by(events, "removed")
    assert 8 < event.start_s < 12 and covered(event.box, parked(0, 8).box(1)) > 0.8
    assert not [event for event in events if "stay" in event.cues]


def test_coming_and_going_is_no_event_where_it_is_usual(camera):
    slow = replace(camera, fps=5)
    model = oddwatch.learn(slow.film([parked(4 + 24 * n, 14, 0.3 + n / 20) for n in range(5)], 125))
    assert not led_by(events_in(model, slow.film([parked(4, 14)], 26)), "removed", "appeared")


def test_someone_who_already_lies_there(camera, model):
    lying = Sprite("lying", ((0, 0.5, 0.7), (9, 0.5, 0.7)), 6)
    (event,) = events_in(model, camera.film([lying], 8))
    assert "lies where" in event.reason and covered(event.box, lying.box(1)) > 0.5


def test_a_slow_wheeled_thing_ranks_first(data, tmp_path):
    results = oddwatch.scan(data / "slow", tmp_path, clips=False, jobs=1)
    labelled = {"12_0142": (74, 600), "12_0143": (63, 238)}
    for scores in results.scores():
        first, last = labelled[scores.source[-11:-4]]
        assert first <= np.nanargmax(scores.score) <= last


@pytest.mark.parametrize(("name", "tracks"), [("lights", 5), ("night-floodlight", 2)])
def test_real_lamps_are_no_things(data, tmp_path, name, tracks):
    results = oddwatch.scan(data / f"nuisance/{name}.mp4", tmp_path, clips=False, jobs=1)
    assert not unusual(results.events) and len(results.tracks) >= tracks


def test_someone_who_stands_is_no_news_after_a_short_learning(data, tmp_path):
    visits, model = data / "changes/visits.mp4", tmp_path / "visits.model"
    oddwatch.learn(Footage(visits, end=10), model)
    assert not [
        e for e in events_in(model, seen_by(model, visits)[200:460]) if "standing" in e.cues
    ]


def test_a_walker_is_nothing_unusual_as_the_camera_is_turned(camera, model):
    frames = (
        (np.roll(picture, min(max(round(60 * (time_s - 5)), 0), 60), axis=(0, 1)), time_s)
        for picture, time_s in camera.film(scenarios.walkers(14, seed=6), 14)
    )
    monitor = oddwatch.Monitor(model)
    told = {event.kind for timed in frames for event in monitor.push(*timed).ongoing}
    assert told | {event.kind for event in monitor.finish()} == {"moved"}


def test_a_shadow_belongs_to_its_caster(camera, model):
    """It swings out over the lawn, where nothing goes."""
    sprites = [scenarios.crossing(-3, 0.72, rightward=True)]
    monitor, frames = oddwatch.Monitor(model), lamp_shadows(camera.film(sprites, 6), sprites)
    readings = [monitor.push(*timed) for timed in frames]
    assert max(reading.score for reading in readings[10:]) < 1
