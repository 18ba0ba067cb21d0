"""What an evaluation came to."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from oddwatch.evaluation import metrics
from oddwatch.evaluation.dataset import DataSet
from oddwatch.evaluation.figures import Figures, Truth, can_resample, counted_scores
from oddwatch.evaluation.trial import Trial
from oddwatch.video.recording import Recording


@dataclass(frozen=True)
class Comparison:
    """The first entrant's live AUC less another's, on the same frames and the same resamples."""

    first: str
    second: str
    auc_difference: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Evaluation:
    dataset: DataSet = field(repr=False)
    results: list[Figures]  # in the order asked for, with the baseline last
    trials: list[list[Trial]] = field(repr=False)  # by entrant, then by clip
    truths: list[Truth] = field(repr=False)
    clips: list[Recording] = field(repr=False)
    notes: list[str]

    @property
    def frame_auc(self) -> float:
        return self.results[0].frame_auc

    @property
    def frame_auc_per_clip_scaled(self) -> float:
        return self.results[0].frame_auc_per_clip_scaled

    @property
    def eer(self) -> float:
        return self.results[0].eer

    @property
    def comparisons(self) -> list[Comparison]:
        truths = [truth.counted_labels for truth in self.truths]
        first, *others = (
            metrics.resampled_aucs(truths, counted_scores(t, self.truths)) for t in self.trials
        )
        return [
            Comparison(
                self.results[0].name,
                result.name,
                self.frame_auc - result.frame_auc,
                metrics.interval(first - other) if can_resample(self.truths) else None,
            )
            for result, other in zip(self.results[1:], others, strict=True)
        ]

    def summary(self) -> dict[str, Any]:
        """The first entrant's figures at the top level, and everyone's under `results`."""
        return {
            "dataset": self.dataset.name,
            "complete": self.dataset.is_complete,
            "clips": len(self.truths),
            "frames": sum(int(truth.is_counted.sum()) for truth in self.truths),
            "frames_left_out": left_out(self.truths),
            **asdict(self.results[0]),
            "results": [asdict(result) for result in self.results],
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
            "notes": self.notes,
        }

    def table(self) -> list[list[str]]:
        """The figures as people read them: a header, then a row for each metric."""
        columns = [_cells(result) for result in self.results]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        header = ["", *(result.name for result in self.results)]
        return [header, *(row for row in rows if set(row[1:]) != {_NONE})]

    def conclusions(self) -> list[str]:
        return [
            f"{c.first} less {c.second}: {100 * c.auc_difference:+.1f} points of live AUC"
            + (f" (95% interval {_range(c.interval, '+')}, paired)." if c.interval else ".")
            for c in self.comparisons
        ]


_NONE = "-"


def left_out(truths: Sequence[Truth]) -> int:
    return sum(int((~truth.is_counted).sum()) for truth in truths)


def _cells(result: Figures) -> dict[str, str]:
    alarms = result.alarms
    delay_s = alarms.median_delay_s if alarms else None
    return {
        "Frame AUC, live": _percent(result.frame_auc),
        "  95% interval": _range(result.frame_auc_interval),
        "Equal error rate": _percent(result.eer),
        "Average precision": _percent(result.average_precision),
        "Mean of per-clip AUCs": _percent(result.per_clip_mean_auc),
        "Offline AUC, min-max per clip": _percent(result.frame_auc_per_clip_scaled),
        "Offline AUC, CR-AE's equation 13": _percent(result.frame_auc_equation_13),
        "Pixel-criterion AUC": _percent(result.pixel_auc),
        "RBDC": _percent(result.rbdc),
        "TBDC": _percent(result.tbdc),
        "Events found": f"{alarms.events_found} of {alarms.events}" if alarms else _NONE,
        "False events": f"{alarms.false_events} ({alarms.false_events_per_hour:.0f}/h)"
        if alarms
        else _NONE,
        "Median delay to alarm": _NONE if delay_s is None else f"{delay_s:.1f} s",
    }


def _percent(value: float | None) -> str:
    return _NONE if value is None else f"{100 * value:.1f}"


def _range(interval: tuple[float, float] | None, sign: str = "") -> str:
    return f"{100 * interval[0]:{sign}.1f} to {100 * interval[1]:{sign}.1f}" if interval else _NONE
