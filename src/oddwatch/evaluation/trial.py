"""One model on one test clip, through the same loop as a scan."""

from dataclasses import dataclass, field

import numpy as np

from oddwatch.arrays import Array, Grid
from oddwatch.evaluation.dataset import DataSetError, TestClip
from oddwatch.evaluation.localisation import Localisation
from oddwatch.events.builder import EventBuilder
from oddwatch.events.event import UNUSUAL, Event
from oddwatch.events.samples import Status, to_records
from oddwatch.footage.recording import Camera, Recording
from oddwatch.footage.wallclock import Clock
from oddwatch.model.model import Model
from oddwatch.video.frames import Frame
from oddwatch.work.analysing import samples
from oddwatch.work.units import plan, unit_length_s
from oddwatch.work.workers import Tick


@dataclass(frozen=True)
class Case:
    """A frame worth looking at."""

    time_s: float
    score: float
    heat: Grid | None


@dataclass
class Trial:
    scores: Array  # NaN where there is none
    errors: Array  # what per-clip scaling works on: raw if there is one cue; NaN while warming up
    times_s: Array | None = None
    events: list[Event] | None = None
    localisation: Localisation | None = None
    cases: dict[str, Case] = field(default_factory=dict)


def run_trial(model: Model, task: tuple[Recording, TestClip], tick: Tick) -> Trial:
    recording, test = task
    clip, history_s = recording.clip, model.detector.history_s
    sensitivity = model.profile.sensitivity
    masks = test.load_masks() if test.load_masks else None
    if masks is not None and len(masks) > clip.frame_count:
        raise DataSetError(f"{test.name} has {clip.frame_count} frames but {len(masks)} masks.")
    localisation = None if masks is None else Localisation()
    kept: list[Array] = []
    cases: dict[str, Case] = {}
    for unit in plan(
        Camera("", (recording,)), length_s=unit_length_s(history_s), history_s=history_s
    ):
        for item, sample in samples(model, unit, Clock(), with_heat=True):
            if sample is None or not isinstance(item.content, Frame):
                continue
            tick(clip.frame_interval_s)
            index, heat = item.content.index, sample.heat
            kept.append(to_records([sample]))
            if (
                localisation is not None
                and masks is not None
                and index < len(masks)
                and sample.status != Status.LOST
            ):
                localisation.add_frame(masks[index], heat)
            if sample.status == Status.ANALYSED:
                _consider(
                    cases,
                    Case(sample.time_s, sample.score * sensitivity, heat),
                    test.depth(index, sample.time_s),
                )
    records = np.concatenate(kept)
    builder = EventBuilder(model.reasons, sensitivity)
    events = [event for event in builder.push(records) + builder.finish() if event.kind == UNUSUAL]
    scores = records["score"].astype(float)
    only, *others = model.scales.values()
    errors = np.where(
        records["status"] == Status.WARMING_UP, np.nan, scores if others else only.raw(scores)
    )
    return Trial(scores * sensitivity, errors, records["time_s"], events, localisation, cases)


def _consider(cases: dict[str, Case], case: Case, depth: float | None) -> None:
    """`depth` is how far through its label the frame lies. Labels are loose at their ends."""
    if depth is None:
        kinds = {"false": 1}
    else:
        kinds = {"found": 1, "missed": -1} if 0.25 <= depth <= 0.75 else {"found": 1}
    for kind, sign in kinds.items():
        if kind not in cases or sign * case.score > sign * cases[kind].score:
            cases[kind] = case
