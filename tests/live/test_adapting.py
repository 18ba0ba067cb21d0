"""What a live camera learns, and what it must not."""

import numpy as np

import oddwatch
from oddwatch.live.config import Retention
from oddwatch.live.retention import prune
from oddwatch.results import events
from oddwatch.server.reviewing import relearn, set_verdict
from oddwatch.synthetic import cast
from tests.support.site import DAY, MONDAY_S, driveway, parking, walker


def test_a_week_on_a_driveway(tmp_path):
    with driveway(tmp_path) as drive:
        assert not drive.show(0, 9, [], 240) + drive.show(0, 22, [], 240)
        parkings = [drive.show(day, 17.5 + day / 20, parking(day), 70) for day in range(1, 6)]
        assert [len(raised) for raised in parkings] == [1, 1, 1, 0, 0]

        (by_day,) = drive.show(6, 11, walker(), 20)
        set_verdict(drive.store, by_day, "normal")
        assert not drive.show(6, 12, walker(), 20)
        assert len(drive.show(6, 23, walker(), 20)) == 1
        set_verdict(drive.store, by_day, None)
        assert len(drive.show(7, 12, walker(), 20)) == 1

        prune(tmp_path, drive.store, Retention(days=1), MONDAY_S + 99 * 86400)
        left = [listed.event for listed in events.find(drive.store, events.Filter())]
        assert len(left) == 3 and all(event.is_absorbed for event in left), "they await review"
        assert len(list(tmp_path.glob("models/drive/2027-*.model"))) == 8


def test_neither_a_short_anomaly_nor_camera_trouble_is_learned(tmp_path, model):
    before = oddwatch.load_model(model)
    with driveway(tmp_path, model=str(model)) as drive:
        assert len(drive.show(0, 12, cast.trespasser(10), 40)) == 1
        moved = (
            (np.roll(p, (30, 60), (0, 1)), t) for p, t in DAY.film(cast.walkers(30, seed=1), 30)
        )
        assert [event.kind for event in drive.push(MONDAY_S + 86400, moved)] == ["moved"]
    after = oddwatch.load_model(tmp_path / "drive.model")
    assert 10 < after.profile.origin.duration_s - before.profile.origin.duration_s < 30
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
