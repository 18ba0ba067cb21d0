from dataclasses import replace

from oddwatch.events.event import Event
from oddwatch.events.samples import NO_BOX, Sample, Status
from oddwatch.events.tracks import Paths
from oddwatch.live.score_log import ScoreLog
from oddwatch.store import connections, events
from oddwatch.store.retention import prune
from tests.support.site import driveway

DAY_S = 86400


def test_age_and_size_spare_what_was_marked_real(tmp_path):
    (tmp_path / "clips").mkdir()
    with driveway(tmp_path) as drive:
        store = drive.store
        for day in range(1, 7):
            score_log = ScoreLog(drive.site, "a", day * DAY_S, {"speed": "Fast"})
            score_log.add(Sample(0, Status.ANALYSED), Paths())
            event = replace(
                score_log.place(Event("unusual", 0, 1, 0, 2, NO_BOX, str(day))),
                clip=f"clips/{day}.mp4",
                thumbnail=f"clips/{day}.jpg",
            )
            event = replace(event, is_absorbed=day == 2)
            (tmp_path / event.clip).write_bytes(bytes(1_000_000))
            connections.save_event(store, score_log.location, event, is_ongoing=False)
            events.save_verdict(store, event.id, "real" if day == 1 else None)

        def left():
            listed = events.find(store, events.Filter(order="time"))
            return "".join(one.event.reason for one in listed), "".join(
                sorted(p.stem for p in tmp_path.glob("clips/*"))
            )

        prune(tmp_path, store, 7 * DAY_S, days=4.5, gigabytes=10)
        assert (
            left() == ("123456", "13456")
            and store.execute("SELECT count(*) FROM samples").fetchone()[0] == 4
        )
        prune(tmp_path, store, 7 * DAY_S, days=30, gigabytes=0.0035)
        assert left() == ("123456", "156")
