"""scores.csv, events.json and events.csv, produced in parts so that size costs no memory."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import msgspec

from oddwatch.events.event import MOMENT
from oddwatch.store import events
from oddwatch.store.database import Store
from oddwatch.store.gaps import FootageGap
from oddwatch.store.overview import CameraSummary
from oddwatch.store.scores import scored_frames
from oddwatch.wording import format_position

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ")
_LISTED, _NORMAL = events.Filter(order="time"), events.Filter(order="time", verdict="normal")
_EVENT_COLUMNS = (
    "source,kind,start_s,end_s,peak_score,reason,camera,start,start_time,end_time,left,"
    "top,right,bottom,clip,id,began_s,track_id,label,verdict"
)


def scores_csv(store: Store) -> Iterator[bytes]:
    yield b"source,frame,time_s,score\n"
    for source, first_frame, times_s, scores in scored_frames(store):
        cell = _csv_line([path_cell(source)]).rstrip("\r\n")
        yield "".join(
            f"{cell},{frame},{time_s:.4f},{'' if math.isnan(score) else format(score, '.6f')}\n"
            for frame, (time_s, score) in enumerate(
                zip(times_s.tolist(), scores.tolist(), strict=True), first_frame
            )
        ).encode()


def events_json(
    store: Store, camera_summaries: Sequence[CameraSummary], gaps: Sequence[FootageGap]
) -> Iterator[bytes]:
    """One item to a line."""
    sections: dict[str, Iterable[object]] = {
        "events": (listed.event for listed in events.find(store, _LISTED)),
        "marked_normal": (listed.event for listed in events.find(store, _NORMAL)),
        "top_moments": (listed.event for listed in events.find(store, events.Filter(kind=MOMENT))),
        "gaps": gaps,
        "cameras": camera_summaries,
    }
    yield b'{"format_version": 1'
    for name, items in sections.items():
        yield f',\n"{name}": ['.encode()
        for number, item in enumerate(items):
            yield (b",\n  " if number else b"\n  ") + msgspec.json.encode(item)
        yield b"\n]"
    yield b"}\n"


def events_csv(store: Store) -> Iterator[bytes]:
    yield f"{_EVENT_COLUMNS}\r\n".encode("utf-8-sig")  # the mark tells spreadsheets the encoding
    for listed in chain.from_iterable(events.find(store, where) for where in (_LISTED, _NORMAL)):
        e = listed.event
        times = [time.isoformat() if time else "" for time in (e.start_time, e.end_time)]
        row = [path_cell(e.source), e.kind, e.start_s, e.end_s, e.peak_score]
        row += [as_cell(e.reason), as_cell(e.camera), format_position(e.start_s)]
        yield _csv_line(
            [
                *row,
                *times,
                *e.box,
                e.clip,
                e.id,
                e.began_s,
                e.track_id,
                e.label and as_cell(e.label),
                e.verdict,
            ]
        ).encode()


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def path_cell(source: str) -> str:
    """The same, and still a path that opens."""
    return f"./{source}" if source.startswith(_FORMULA_STARTS) else source


def _csv_line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    # Quoted throughout if need be, since some locales split on semicolons.
    is_risky = any(isinstance(cell, str) and (";" in cell or "\t" in cell) for cell in cells)
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC if is_risky else csv.QUOTE_MINIMAL).writerow(
        cells
    )
    return line.getvalue()
