"""Progress through a list of units, whether they run here or elsewhere."""

from collections.abc import Callable, Iterator, Sequence

from oddwatch.detectors.contract import Detector
from oddwatch.progress import OnProgress, Progress
from oddwatch.work.units import Unit
from oddwatch.work.workers import Tick, Workers

# Rough costs on one core, good enough to tell a trifle from a job worth more processes.
_ANALYSIS_S_PER_S, _DECODING_S_PER_PIXEL = 0.015, 1e-9


def run_units[Shared, Task, Result](
    workers: Workers,
    function: Callable[[Shared, Task, Tick], Result],
    jobs: Sequence[tuple[Unit, Shared, Task]],
    *,
    stage: str,
    on_progress: OnProgress,
    detectors: Sequence[Detector] = (),
) -> Iterator[tuple[Unit, Result]]:
    total_s = sum(unit.seconds for unit, _, _ in jobs)
    finished_s = done_s = told_s = 0.0

    def tick(seconds: float) -> None:
        nonlocal done_s, told_s
        done_s += seconds
        if done_s - told_s >= 2:
            told_s = done_s
            on_progress(Progress(stage, min(done_s, total_s), total_s))

    on_progress(Progress(stage, 0.0, total_s))
    cost_s = sum(_cost_s(unit) for unit, _, _ in jobs)
    tasks = ((shared, task) for _, shared, task in jobs)
    results = workers.map(function, tasks, cost_s=cost_s, tick=tick, detectors=detectors)
    for (unit, _, _), result in zip(jobs, results, strict=True):
        finished_s = done_s = told_s = finished_s + unit.seconds
        on_progress(Progress(stage, done_s, total_s))
        yield unit, result


def _cost_s(unit: Unit) -> float:
    clip = unit.pieces[0].recording.clip
    pixels_per_s = clip.width * clip.height / clip.frame_interval_s
    return unit.seconds * (_ANALYSIS_S_PER_S + pixels_per_s * _DECODING_S_PER_PIXEL)
