"""The summary of each camera, in all and by day."""

import math
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from oddwatch.events.event import UNUSUAL
from oddwatch.paths import natural_order
from oddwatch.store import events
from oddwatch.store.cameras import decisions_of
from oddwatch.store.coverage import coverage_of, was_learning
from oddwatch.store.database import Store
from oddwatch.store.days import Day, days_of
from oddwatch.store.gaps import FootageGap
from oddwatch.store.scores import HOURS
from oddwatch.video.frames import GapKind, Span
from oddwatch.wording import counted, format_length

_FIRST_SOURCES = (
    "SELECT source FROM recordings WHERE camera = ? AND wanted != '[]' ORDER BY position LIMIT 3"
)


@dataclass(frozen=True)
class CameraSummary:
    name: str
    headline: str
    clips: int  # recordings, under the name that events.json has for them
    first_sources: list[str]
    analysed_s: float
    active_s: float  # in which something moved
    trouble_s: float  # in which the camera was covered, moved, out of focus or frozen
    skipped_s: float
    not_recorded_s: float  # between its first frame and its last
    gaps: int  # stretches lost to damage
    unusual_events: int
    trouble_events: int
    marked_real: int
    marked_normal: int  # these are no longer among the unusual events
    model: str
    sensitivity: float
    notes: list[str]
    ignored_share: float  # of the picture, by zones
    has_clock: bool
    start_s: float  # its timeline: seconds since 1970 if it has a clock, else from 0
    end_s: float
    days: list[Day]


def camera_summaries(store: Store, gaps: Sequence[FootageGap]) -> list[CameraSummary]:
    rows = store.execute("SELECT name, model, sensitivity, notes FROM cameras").fetchall()
    found = [
        _summary(store, row, [gap for gap in gaps if gap.camera == row["name"]]) for row in rows
    ]
    return sorted(found, key=lambda summary: natural_order(summary.name))


def _summary(store: Store, camera: sqlite3.Row, gaps: list[FootageGap]) -> CameraSummary:
    name, model, sensitivity, notes = camera
    recordings, clocks = store.execute(
        "SELECT count(*) FILTER (WHERE wanted != '[]'), count(clock_s) = count(*) "
        "FROM recordings WHERE camera = ?",
        (name,),
    ).fetchone()
    analysed_s, active_s, trouble_s, start_s, end_s = store.execute(
        f"""SELECT total(analysed_s), total(active_s), total(trouble_s),
        min(axis_s + hours.start_s), max(axis_s + hours.end_s) FROM {HOURS} WHERE camera = ?""",
        (name,),
    ).fetchone()
    first_s, last_s = store.execute(
        "SELECT min(axis_s), max(axis_s + duration_s) FROM recordings WHERE camera = ?", (name,)
    ).fetchone()
    unusual = events.count(store, events.Filter(camera=name, kind=UNUSUAL))
    trouble, verdicts = (
        events.count_trouble(store, name, Span()),
        events.verdict_counts(store, name),
    )
    zones = decisions_of(store, name).zones
    ignored_share = 1 - float(zones.watched(256, 256).mean()) if zones else 0.0
    losses = sum(gap.kind.is_loss for gap in gaps)
    skipped_s, not_recorded_s = (
        sum((gap.end_s or 0) - (gap.start_s or 0) for gap in gaps if gap.kind is kind)
        for kind in (GapKind.SKIPPED, GapKind.NOT_RECORDED)
    )
    if skipped_s or start_s is None:
        start_s, end_s = first_s or 0.0, last_s or 0.0
    if covered := coverage_of(store, name):
        start_s, end_s = min(start_s or math.inf, covered.start_s), max(end_s, covered.end_s)
    caveats = _caveats(trouble_s, skipped_s, not_recorded_s, losses, trouble, is_live=bool(covered))
    marked = [f"{count:,} marked {verdict}" for verdict, count in verdicts.items() if count]
    headline = "; ".join([_finding(analysed_s, unusual, bool(caveats)), *marked, *caveats])
    if not analysed_s and was_learning(store, name):
        headline = "Learning what is normal; nothing is judged yet"
    return CameraSummary(
        name=name,
        headline=headline,
        clips=recordings,
        first_sources=[source for (source,) in store.execute(_FIRST_SOURCES, (name,))],
        analysed_s=round(analysed_s, 3),
        active_s=round(active_s, 3),
        trouble_s=round(trouble_s, 3),
        skipped_s=round(skipped_s, 3),
        not_recorded_s=round(not_recorded_s, 3),
        gaps=losses,
        unusual_events=unusual,
        trouble_events=trouble,
        marked_real=verdicts["real"],
        marked_normal=verdicts["normal"],
        model=model,
        sensitivity=sensitivity,
        notes=_notes(notes, ignored_share),
        ignored_share=round(ignored_share, 3),
        has_clock=bool(clocks),
        start_s=start_s,
        end_s=end_s,
        days=days_of(store, name) if clocks else [],
    )


def _notes(stored: str, ignored_share: float) -> list[str]:
    # Release 0.1 stored its own note on zones, which the page may since have made untrue.
    notes = [note for note in msgspec.json.decode(stored) if not note.startswith("Zones leave")]
    share = f"{min(max(ignored_share, 0.01), 0.99):.0%}"
    return notes + [f"Zones leave {share} of the picture ignored."] * (ignored_share > 0)


def _caveats(
    trouble_s: float,
    skipped_s: float,
    not_recorded_s: float,
    losses: int,
    trouble: int,
    *,
    is_live: bool,
) -> list[str]:
    caveats = []
    if trouble_s:
        caveats.append(f"{format_length(trouble_s)} could not be judged: see camera trouble")
    elif trouble:
        caveats.append(f"{counted(trouble, 'spell')} of camera trouble")
    if skipped_s:
        caveats.append(f"{format_length(skipped_s)} skipped")
    if not_recorded_s:
        caveats.append(
            f"{format_length(not_recorded_s)} not {'watched' if is_live else 'recorded'}"
        )
    if losses:
        caveats.append(f"{counted(losses, 'gap')} in the footage")
    return caveats


def _finding(analysed_s: float, unusual: int, has_caveats: bool) -> str:
    length = format_length(analysed_s)
    if unusual:
        return f"{counted(unusual, 'unusual event')} in {length}"
    if not analysed_s:
        return "Nothing could be analysed"
    if has_caveats:
        return f"No event in the {length} that could be analysed"
    return f"Nothing unusual in {length}"
