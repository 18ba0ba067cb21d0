"""The report as it reads where no script runs, as in a mail preview."""

from collections.abc import Mapping, Sequence
from html import escape

from oddwatch.events.event import MOMENT, UNUSUAL, Event
from oddwatch.store.gaps import FootageGap
from oddwatch.store.overview import CameraSummary
from oddwatch.wording import format_position

_GAPS_SHOWN = 20


def plain_report(
    cameras: Sequence[CameraSummary],
    gaps: Sequence[FootageGap],
    events: Sequence[Event],
    pictures: Mapping[str, str],
) -> str:
    """The script takes the pictures from here, so that they are in the page once."""
    parts = ["<h1>oddwatch report</h1>"]
    for camera in cameras:
        parts.append(f'<p class="headline">{escape(camera.name)}: {escape(camera.headline)}.</p>')
        parts += [f'<p class="soft">{escape(note)}</p>' for note in camera.notes]
    parts += [f'<p class="warn">{escape(gap.reason)}</p>' for gap in gaps[:_GAPS_SHOWN]]
    parts.append('<p class="soft">For the timeline and the clips, open this file in a browser.</p>')
    cards = (_card(event, pictures.get(event.id)) for event in events)
    return "\n".join([*parts, '<div class="grid">', *cards, "</div>"])


def _card(event: Event, picture: str | None) -> str:
    name = escape(event.id)
    image = f'<img id="picture-{name}" alt="" loading="lazy" src="{picture}">' if picture else ""
    facts = (
        "top moment, no event"
        if event.kind == MOMENT
        else event.verdict and f"marked {event.verdict}",
        event.kind in (UNUSUAL, MOMENT) and f"score {event.peak_score:.2f}",
        f"{event.source} at {format_position(event.start_s)}",
    )
    return (
        f'<article class="card event">{image}<div class="text"><b>{event.when}</b>'
        f"<p>{escape(event.reason)}</p>"
        f'<p class="soft">{escape(" · ".join(fact for fact in facts if fact))}</p></div></article>'
    )
