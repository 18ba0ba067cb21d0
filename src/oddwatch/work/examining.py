"""Scoring held-out observations, from which the alarm level is set."""

from collections.abc import Mapping

import numpy as np

from oddwatch.detectors.contract import Detector, Scorer, State, Stretch
from oddwatch.fusion import Pooling
from oddwatch.model.calibration import Calibration
from oddwatch.model.zones import Zones
from oddwatch.work.studying import Notes, Syllabus
from oddwatch.work.workers import Tick

_MARGIN_S = 1.0  # each end of a held-out stretch shows the same people as its neighbour


class Examiners:
    """For each held-out fold, a scorer that never saw it."""

    def __init__(self, syllabus: Syllabus, states: Mapping[int, State]) -> None:
        self.syllabus, self.states = syllabus, states
        self._scorers: dict[int, Scorer] = {}

    def scorer(self, fold: int) -> Scorer:
        if fold not in self._scorers:
            self._scorers[fold] = self.syllabus.detector.scorer(self.states[fold])
        return self._scorers[fold]


def examine(examiners: Examiners, asked: Notes, tick: Tick) -> list[Calibration]:
    syllabus = examiners.syllabus
    with asked.here() as notes:
        parts = (
            calibrate(syllabus.detector, examiners.scorer(fold), stretch, syllabus.zones)
            for fold, stretch in notes.stretches(syllabus.stretch_s)
            if fold in examiners.states
        )
        return [part for part in parts if part]


def calibrate(
    detector: Detector, scorer: Scorer, stretch: Stretch, zones: Zones
) -> Calibration | None:
    stream, pool = scorer(), Pooling(detector.cues, zones)
    scored = ((seen.time_s, maps) for seen in stretch if (maps := stream.push(seen)) is not None)
    table = np.array([pool.row(time_s, pool(maps)) for time_s, maps in scored])
    if not len(table):
        return None
    times_s = table[:, 0] - table[0, 0]
    margin_s = min(_MARGIN_S, times_s[-1] / 8)
    is_inside = (times_s >= margin_s) & (times_s <= times_s[-1] - margin_s)
    return Calibration.of(table[is_inside] if is_inside.any() else table, detector.cues)
