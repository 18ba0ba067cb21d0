"""Results with as many events as a test of the page needs."""

from dataclasses import replace

from oddwatch.export.report import export
from oddwatch.store import events
from oddwatch.store.database import open_store
from oddwatch.store.folder import owned_folder


def add_copies(results, count):
    """Of its one event, as if each came a tenth of a second later and a little weaker."""
    with open_store(results) as store, owned_folder(results, ()) as folder:
        (listed,) = events.find(store, events.Filter())
        with store:
            for number in range(1, count + 1):
                copy = replace(
                    listed.event.shifted(number / 10), id=f"{number:016}",
                    peak_score=listed.event.peak_score - number / 1000,
                )  # fmt: skip
                events.save(store, copy, listed.recording_id, listed.origin_s)
        export(store, folder, with_scores=False)
