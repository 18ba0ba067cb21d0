from dataclasses import replace

from oddwatch.events.event import Event
from oddwatch.events.samples import NO_BOX, Sample, Status
from oddwatch.live.config import Retention
from oddwatch.live.journal import Journal
from oddwatch.live.retention import prune
from oddwatch.results import events
from oddwatch.server.reviewing import set_verdict
from tests.support.site import driveway

DAY_S = 86400


def test_age_and_size_spare_what_was_marked_real(tmp_path):
    (tmp_path / "clips").mkdir()
    with driveway(tmp_path) as drive:
        store = drive.store
        for day in range(1, 7):
            journal = Journal(drive.site, "a", day * DAY_S, {"speed": "Fast"})
            journal.add(Sample(0, 1, Status.ANALYSED))
            event = replace(
                journal.place(Event("unusual", 0, 1, 0, 2, NO_BOX, str(day))),
                clip=f"clips/{day}.mp4",
                thumbnail=f"clips/{day}.jpg",
            )
            (tmp_path / event.clip).write_bytes(bytes(1_000_000))
            journal.save(event, store, is_ongoing=False)
            set_verdict(store, event, "real" if day == 1 else None)

        def left():
            listed = events.find(store, events.Filter(order="time"))
            return "".join(one.event.reason for one in listed), "".join(
                sorted(p.stem for p in tmp_path.glob("clips/*"))
            )

        prune(tmp_path, store, Retention(days=4.5), 7 * DAY_S)
        assert (
            left() == ("13456", "13456")
            and store.execute("SELECT count(*) FROM samples").fetchone()[0] == 4
        )
        prune(tmp_path, store, Retention(gigabytes=0.0035), 7 * DAY_S)
        assert left() == ("13456", "156")
