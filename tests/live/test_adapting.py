"""What a live camera learns, and what it must not."""

import threading

import numpy as np

import oddwatch
from oddwatch import Footage
from oddwatch.demo import scenarios
from oddwatch.detectors.networks.detectors import Memae
from oddwatch.live import learners
from oddwatch.store import events
from oddwatch.store.cameras import page_settings
from oddwatch.store.retention import prune
from oddwatch.web import reviewing
from oddwatch.web.reviewing import relearn, set_verdict, set_zones
from tests.support.site import DAY, MONDAY_S, driveway, parking, walker


def test_a_week_on_a_driveway(tmp_path):
    with driveway(tmp_path) as drive:
        assert not drive.show(0, 9, [], 240) + drive.show(0, 22, [], 240)
        parkings = [drive.show(day, 17.5 + day / 20, parking(day), 70) for day in range(1, 6)]
        assert [[event.is_recurring for event in raised] for raised in parkings] == [
            [False],
            [False],
            [True],
            [True],
            [True],
        ], "it may be a prowler, so only a person may accept it"
        set_verdict(tmp_path, drive.store, parkings[-1][0], "normal")
        assert not drive.show(5, 19, parking(5), 40)

        (by_day,) = drive.show(6, 11, walker(), 20)
        set_verdict(tmp_path, drive.store, by_day, "normal")
        assert not drive.show(6, 12, walker(), 20)
        assert len(drive.show(6, 23, walker(), 20)) == 1
        set_verdict(tmp_path, drive.store, by_day, None)
        assert len(drive.show(7, 12, walker(), 20)) == 1

        assert not events.count(drive.store, events.Filter(cue="stay")), "nor their earlier likes"
        set_verdict(tmp_path, drive.store, parkings[-1][0], None)
        prune(tmp_path, drive.store, MONDAY_S + 99 * 86400, days=1, gigabytes=10)
        left = [listed.event for listed in events.find(drive.store, events.Filter())]
        assert sum(event.is_absorbed for event in left) == len(left) == 5, "they await review"
        assert len(list(tmp_path.glob("models/drive/2027-*.model"))) >= 2


def test_neither_a_short_anomaly_nor_camera_trouble_is_learned(tmp_path, model):
    before = oddwatch.load_model(model)
    with driveway(tmp_path, model=str(model)) as drive:
        assert len(drive.show(0, 12, scenarios.trespasser(10), 40)) == 1
        moved = (
            (np.roll(p, (30, 60), (0, 1)), t)
            for p, t in DAY.film(scenarios.walkers(30, seed=1), 30)
        )
        assert [event.kind for event in drive.push(MONDAY_S + 86400, moved)] == ["moved"]
    after = oddwatch.load_model(tmp_path / "drive.model")
    assert 5 < after.profile.origin.duration_s - before.profile.origin.duration_s < 30
    assert np.allclose(after.state["speed"], before.state["speed"], rtol=1e-3)


def test_learning_and_adapting_outlive_a_restart_until_told_to_start_over(tmp_path, model):
    with driveway(tmp_path, learn_s=30) as drive:
        drive.show(0, 9, [], 20)
    with driveway(tmp_path, learn_s=30) as drive:
        drive.show(0, 10, [], 25)
        assert drive.watcher.learning_left_s is None
    learned = oddwatch.load_model(tmp_path / "drive.model")
    assert learned.profile.origin.duration_s > 35

    durations_s = []
    for hour in (11, 12):
        with driveway(tmp_path, model=str(model)) as drive:
            drive.show(0, hour, [], 15)
        durations_s.append(oddwatch.load_model(tmp_path / "drive.model").profile.origin.duration_s)
    assert 125 < durations_s[0] < durations_s[1] - 5 and list(
        tmp_path.glob("models/drive/replaced-*")
    )

    with driveway(tmp_path) as drive:
        relearn(drive.store, "drive")
        drive.show(0, 13, [], 2)
        assert drive.watcher.learning_left_s > 100


def test_normal_on_an_event_that_still_goes_on_covers_all_of_it(tmp_path, model):
    def marking(pictures):
        for picture, time_s in pictures:
            for listed in list(events.find(drive.store, events.Filter(verdict="none"))):
                assert listed.is_ongoing
                set_verdict(tmp_path, drive.store, listed.event, "normal")
            yield picture, time_s

    with driveway(tmp_path, model=str(model)) as drive:
        drive.push(MONDAY_S + 12 * 3600, marking(DAY.film(scenarios.cart(2), 16)))
        assert events.count(drive.store, events.Filter(verdict="normal")) == 1
        assert not drive.show(1, 12, scenarios.cart(2), 16)


def test_the_configuration_applies_afresh_at_each_start(tmp_path):
    everything = ((0, 0.2), (1, 0.2), (1, 1), (0, 1))
    with driveway(tmp_path, learn_s=20, ignore=(everything,)) as drive:
        drive.show(0, 9, [], 22)
        set_zones(tmp_path, drive.store, "drive", oddwatch.Zones())  # "Clear all"
        assert not drive.show(0, 10, scenarios.runner(1), 6)
    with driveway(tmp_path, learn_s=20) as drive:
        assert drive.show(0, 11, scenarios.runner(1), 6)
    with driveway(tmp_path, learn_s=4, detector="difference") as drive:
        drive.show(0, 12, [], 6)
    assert oddwatch.load_model(tmp_path / "drive.model").detector_name == "difference"


def test_a_truncated_model_gives_way_to_the_latest_daily_copy(tmp_path, model):
    with driveway(tmp_path, model=str(model)) as drive:
        drive.show(0, 9, [], 8)
    (tmp_path / "drive.model").write_bytes((tmp_path / "drive.model").read_bytes()[:999])
    with driveway(tmp_path) as drive:
        assert drive.show(0, 10, scenarios.runner(1), 6)


def test_a_zone_that_is_drawn_applies_to_the_running_camera(tmp_path, model):
    lawn = oddwatch.Zones(ignore=(((0, 0.6), (1, 0.6), (1, 1), (0, 1)),))

    def drawing(pictures):
        for picture, time_s in pictures:
            if time_s == 8:
                set_zones(tmp_path, drive.store, "drive", lawn)
            yield picture, time_s

    with driveway(tmp_path, model=str(model)) as drive:
        drive.push(MONDAY_S, drawing(DAY.film(scenarios.trespasser(9), 20)))
        assert not oddwatch.Results(tmp_path).events
        set_zones(tmp_path, drive.store, "drive", oddwatch.Zones())
        assert drive.show(0, 1, scenarios.trespasser(0), 11)


def test_a_network_adapts_while_its_camera_goes_on(tmp_path, normal, monkeypatch):
    monkeypatch.setattr("oddwatch.live.adapting.UPDATE_EVERY_S", 5)
    path, may_finish = tmp_path / "given.model", threading.Event()
    before = oddwatch.learn(
        Footage(normal, end=10), path, detector="memae", settings={"steps": 5}, sensitivity=0.1
    )
    tune = Memae.tune
    monkeypatch.setattr(Memae, "tune", lambda *given: may_finish.wait(60) and tune(*given))

    def weights():
        return oddwatch.load_model(tmp_path / "drive.model").state["network.memory.slots"]

    with driveway(tmp_path, model=str(path)) as drive:

        def pictures():
            for picture, time_s in DAY.film(scenarios.walkers(45, seed=1), 45):
                if time_s == 44:  # and so frames have gone on through the training
                    assert np.array_equal(weights(), before.state["network.memory.slots"])
                    may_finish.set()
                    learners._TUNER.submit(int).result()
                yield picture, time_s

        drive.push(MONDAY_S, pictures())
    assert 0 < np.abs(weights() - before.state["network.memory.slots"]).max() < 0.01


def test_relearning_sets_the_old_views_zones_aside_and_can_be_undone(tmp_path, model):
    with driveway(tmp_path, model=str(model)) as drive:
        zones = oddwatch.Zones(ignore=(((0, 0), (1, 0), (1, 0.2)),))
        reviewing.set_zones(tmp_path, drive.store, "drive", zones)
        reviewing.relearn(drive.store, "drive")
        drive.show(0, 12, [], 2)
        assert drive.watcher.learning_left_s and not page_settings(drive.store, "drive").zones
        reviewing.undo_relearn(drive.store, "drive")
        assert drive.show(0, 13, scenarios.runner(1), 6)
        assert page_settings(drive.store, "drive").zones == zones


def test_an_anomaly_that_keeps_coming_keeps_alerting(tmp_path, model, monkeypatch):
    monkeypatch.setattr("oddwatch.live.adapting.UPDATE_EVERY_S", 1.0)
    lap = [picture for picture, _ in DAY.film(scenarios.runner(8), 14)]
    with driveway(tmp_path, model=str(model)) as drive:
        pictures = ((picture, n / DAY.fps) for n, picture in enumerate(lap * 20 + lap[:35] * 8))
        assert len(drive.push(MONDAY_S + 12 * 3600, pictures)) == 20
    before, after = (oddwatch.load_model(path) for path in (model, tmp_path / "drive.model"))
    assert after.profile.calibration.held_out_s > before.profile.calibration.held_out_s + 200
    assert after.scales["speed"].level < 1.1 * before.scales["speed"].level
