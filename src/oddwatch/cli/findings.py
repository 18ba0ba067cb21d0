"""What a scan found, for the terminal."""

from oddwatch.cli.terminal import say, say_table
from oddwatch.events.event import MOMENT, UNUSUAL, Event
from oddwatch.store.overview import CameraSummary
from oddwatch.store.results import Results
from oddwatch.wording import counted, format_length

_SHOWN = 10


def say_results(results: Results) -> None:
    for camera in results.cameras:
        _say_camera(camera, with_sources=len(results.cameras) > 1)
    events = [event for event in results.top_events(_SHOWN) if event.alerts]
    if shown := events or results.top_moments[:_SHOWN]:
        say()
        if not events:
            say("Top moments, which made no event:")
        say_table([("score", "when", "lasts", "source", "why"), *map(_event_row, shown)])
    if results.gaps:
        say()
        say("Not analysed:")
        for gap in results.gaps[:_SHOWN]:
            say(f"  {gap.reason}")
        if results.gaps[_SHOWN:]:
            say(f"  And {len(results.gaps) - _SHOWN} more, listed in events.json.")
    if passed := results.passed_over:
        say(f"Passed over {counted(len(passed), 'file')} with no video, such as {passed[0]}.")
    for path in results.kept_aside:
        say(f"Kept your edited copy as {path}.")
    say()
    say(f"Report: {results.published_at.rstrip('/')}/report.html")


def _say_camera(camera: CameraSummary, *, with_sources: bool) -> None:
    about = counted(camera.clips, "recording")
    if camera.analysed_s:
        about += f", movement {camera.active_s / camera.analysed_s:.0%} of the time"
    say(f"{camera.name} ({about}): {camera.headline}.")
    if with_sources and camera.first_sources:
        more = ", ..." if camera.clips > len(camera.first_sources) else ""
        say(f"  {', '.join(camera.first_sources)}{more}")
    for note in camera.notes:
        say(f"  {note}")


def _event_row(event: Event) -> tuple[str, ...]:
    score = f"{event.peak_score:.2f}" if event.kind in (UNUSUAL, MOMENT) else "-"
    lasts = "" if event.kind == MOMENT else format_length(event.end_s - event.start_s)
    return score, event.when, lasts, event.source, event.reason
