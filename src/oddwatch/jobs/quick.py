"""--quick: the units to analyse, likeliest first."""

from collections.abc import Sequence
from dataclasses import replace

from oddwatch.footage.recording import Link
from oddwatch.jobs.tracking import run_units
from oddwatch.progress import OnProgress
from oddwatch.video.frames import Span
from oddwatch.work.triage import triage
from oddwatch.work.units import Piece, Unit
from oddwatch.work.workers import Workers

SHARE = 0.1
MIN_BUDGET_S = 300.0
_WARM_UP_S = 1.0


def likeliest(units: Sequence[Unit], workers: Workers, on_progress: OnProgress) -> list[Unit]:
    """At most a tenth of the footage, or five minutes if that is more."""
    jobs = [(unit, None, unit) for unit in units]
    triaged = run_units(workers, triage, jobs, stage="Triaging", on_progress=on_progress)
    leads = [(lead, unit) for unit, found in triaged for lead in found]
    budget_s = max(SHARE * sum(unit.seconds for unit in units), MIN_BUDGET_S)
    chosen: list[Unit] = []
    taken: dict[str, list[Span]] = {}
    for lead, unit in sorted(leads, key=lambda pair: -pair[0].interest):
        whole = unit.pieces[lead.piece]
        others = taken.setdefault(whole.recording.location, [])
        span = _outside(lead.span, others)
        piece = Piece(whole.recording, span, whole.link if span.start_s == 0 else Link.SAME_FILE)
        if budget_s > 0 and piece.seconds > 0:
            budget_s -= piece.seconds
            others.append(span)
            warm_up = replace(piece, span=Span(max(span.start_s - _WARM_UP_S, 0.0), span.start_s))
            chosen.append(Unit(unit.camera, (warm_up,) if span.start_s else (), (piece,)))
    return chosen


def _outside(span: Span, others: list[Span]) -> Span:
    start_s, end_s = span.start_s, span.end_s
    for other in sorted(others, key=lambda other: other.start_s):
        if other.start_s <= start_s < other.end_s:
            start_s = other.end_s
        elif start_s < other.start_s < end_s:
            end_s = other.start_s
    return Span(start_s, end_s)
