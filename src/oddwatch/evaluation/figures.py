"""One entrant's figures, from its trials on all the test clips."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from oddwatch.arrays import Array
from oddwatch.evaluation import localisation, metrics
from oddwatch.evaluation.dataset import runs_of
from oddwatch.evaluation.trial import Trial


@dataclass(frozen=True)
class Truth:
    """One test clip, frame by frame."""

    times_s: Array
    is_anomalous: Array
    is_counted: Array  # whether every entrant scored it
    frame_s: float

    @property
    def counted_labels(self) -> Array:
        return np.asarray(self.is_anomalous[self.is_counted])


@dataclass(frozen=True)
class Alarms:
    """What an operator would have felt, at the alarm level."""

    events: int
    events_found: int
    false_events: int
    false_events_per_hour: float
    median_delay_s: float | None


@dataclass(frozen=True)
class Figures:
    """Rates are fractions. None means that the data or the entrant cannot give the figure."""

    name: str
    frame_auc: float
    frame_auc_interval: tuple[float, float] | None
    eer: float
    average_precision: float
    per_clip_mean_auc: float | None
    one_class_clips: int
    frame_auc_per_clip_scaled: float
    frame_auc_equation_13: float
    frames_without_score: int
    pixel_auc: float | None
    rbdc: float | None
    tbdc: float | None
    alarms: Alarms | None
    training_s: float | None


def measure(
    name: str, trials: Sequence[Trial], truths: Sequence[Truth], training_s: float | None
) -> Figures:
    each_truth, each_score = [t.counted_labels for t in truths], counted_scores(trials, truths)
    truth, scores = np.concatenate(each_truth), np.concatenate(each_score)
    per_clip = [
        metrics.auc(t, s)
        for t, s in zip(each_truth, each_score, strict=True)
        if metrics.has_both_classes(t)
    ]
    located = [trial.localisation for trial in trials if trial.localisation]
    masked_frames = sum(len(clip.frames) for clip in located)
    return Figures(
        name=name,
        frame_auc=metrics.auc(truth, scores),
        frame_auc_interval=metrics.interval(metrics.resampled_aucs(each_truth, each_score))
        if can_resample(truths)
        else None,
        eer=metrics.equal_error_rate(truth, scores),
        average_precision=metrics.average_precision(truth, scores),
        per_clip_mean_auc=float(np.mean(per_clip)) if per_clip else None,
        one_class_clips=len(truths) - len(per_clip),
        frame_auc_per_clip_scaled=metrics.auc(
            truth, _scaled(trials, truths, metrics.scale_min_max)
        ),
        frame_auc_equation_13=metrics.auc(
            truth, _scaled(trials, truths, metrics.scale_equation_13)
        ),
        frames_without_score=sum(int(np.isnan(trial.scores).sum()) for trial in trials),
        pixel_auc=localisation.pixel_auc(located),
        rbdc=localisation.rbdc(located, masked_frames),
        tbdc=localisation.tbdc(located, masked_frames),
        alarms=None if trials[0].events is None else _alarms(trials, truths),
        training_s=training_s,
    )


def can_resample(truths: Sequence[Truth]) -> bool:
    return sum(bool(truth.is_counted.any()) for truth in truths) > 1


def counted_scores(trials: Sequence[Trial], truths: Sequence[Truth]) -> list[Array]:
    return [trial.scores[truth.is_counted] for trial, truth in zip(trials, truths, strict=True)]


def _scaled(
    trials: Sequence[Trial], truths: Sequence[Truth], scale: Callable[[Array], Array]
) -> Array:
    """Frames that were warming up get the clip's lowest value without setting its range."""
    parts = []
    for trial, truth in zip(trials, truths, strict=True):
        errors = trial.errors[truth.is_counted]
        is_known, scaled = ~np.isnan(errors), np.zeros(len(errors))
        if is_known.any():
            scaled[is_known] = scale(errors[is_known])
        parts.append(scaled)
    return np.concatenate(parts)


def _alarms(trials: Sequence[Trial], truths: Sequence[Truth]) -> Alarms:
    total, false, delays_s, normal_s = 0, 0, [], 0.0
    for trial, truth in zip(trials, truths, strict=True):
        events = trial.events or []
        spans = [
            (truth.times_s[first], truth.times_s[last])
            for first, last in runs_of(truth.is_anomalous)
        ]
        touches = np.array(
            [
                [e.start_s <= end and e.raised_until_s >= start for e in events]
                for start, end in spans
            ],
            bool,
        )
        touches = touches.reshape(len(spans), len(events))
        total += len(spans)
        false += int((~touches.any(axis=0)).sum())
        delays_s += [
            max(events[row.argmax()].start_s - start, 0.0)
            for (start, _), row in zip(spans, touches, strict=True)
            if row.any()
        ]
        normal_s += float((~truth.is_anomalous).sum()) * truth.frame_s
    delay_s = float(np.median(delays_s)) if delays_s else None
    return Alarms(total, len(delays_s), false, false * 3600 / normal_s, delay_s)
