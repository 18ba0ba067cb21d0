"""Writing a store's exports into its folder."""

from collections.abc import Iterable

from oddwatch.report.report import report_html
from oddwatch.results import exports
from oddwatch.results.folder import OwnedFolder
from oddwatch.results.gaps import find_gaps
from oddwatch.results.overview import verdicts
from oddwatch.results.store import Store

EXPORTS = ("report.html", "events.json", "events.csv", "scores.csv")


def export(store: Store, folder: OwnedFolder, *, scores_csv: bool) -> None:
    gaps = find_gaps(store)
    cameras = verdicts(store, gaps)
    files: dict[str, Iterable[bytes]] = {
        "report.html": [report_html(store, folder.path, cameras, gaps).encode()],
        "events.json": exports.events_json(store, cameras, gaps),
        "events.csv": exports.events_csv(store),
    }
    if scores_csv:
        files["scores.csv"] = exports.scores_csv(store)
    folder.publish(files)
