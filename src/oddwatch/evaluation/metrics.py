"""Frame-level metrics. `truth` is boolean, and a higher score is more anomalous."""

from collections.abc import Sequence

import numpy as np

from oddwatch.arrays import Array

_RESAMPLES = 2000


def roc(truth: Array, scores: Array) -> tuple[Array, Array]:
    """False and true positive rates from (0, 0) to (1, 1); tied scores make one step."""
    false, true = _counts(truth, scores)
    return np.r_[0, false / false[-1]], np.r_[0, true / true[-1]]


def auc(truth: Array, scores: Array) -> float:
    false_rate, true_rate = roc(truth, scores)
    return float(np.trapezoid(true_rate, false_rate))


def equal_error_rate(truth: Array, scores: Array) -> float:
    false_rate, true_rate = roc(truth, scores)
    return float(np.interp(1.0, false_rate + true_rate, false_rate))


def average_precision(truth: Array, scores: Array) -> float:
    false, true = _counts(truth, scores)
    return float(np.sum(np.diff(true, prepend=0) / true[-1] * true / (true + false)))


def has_both_classes(truth: Array) -> bool:
    return bool(truth.any() and not truth.all())


def scale_min_max(scores: Array) -> Array:
    return np.asarray((scores - scores.min()) / (np.ptp(scores) or 1))


def scale_equation_13(scores: Array) -> Array:
    """CR-AE divides by the maximum, not by the range."""
    return np.asarray((scores - scores.min()) / (abs(scores.max()) or 1))


def resampled_aucs(truths: Sequence[Array], scores: Sequence[Array]) -> Array:
    """The pooled AUC on clips drawn with replacement. Frames of one clip are far from independent.

    The draws depend only on the number of clips, so two detectors' results are paired.
    """
    count = len(truths)
    negatives = [np.sort(own[~truth]) for truth, own in zip(truths, scores, strict=True)]
    positives = [own[truth] for truth, own in zip(truths, scores, strict=True)]
    wins = np.array(
        [
            [
                (n.searchsorted(p, "left").sum() + n.searchsorted(p, "right").sum()) / 2
                for n in negatives
            ]
            for p in positives
        ]
    )
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    pairs = (draws @ [len(p) for p in positives]) * (draws @ [len(n) for n in negatives])
    return np.asarray(((draws @ wins) * draws).sum(axis=1)[pairs > 0] / pairs[pairs > 0])


def interval(values: Array) -> tuple[float, float]:
    low, high = np.percentile(values, (2.5, 97.5)).tolist()
    return low, high


def _counts(truth: Array, scores: Array) -> tuple[Array, Array]:
    order = np.argsort(-scores, kind="stable")
    last_of_each = np.r_[np.flatnonzero(np.diff(scores[order])), len(order) - 1]
    true = np.cumsum(truth[order])[last_of_each]
    return last_of_each + 1 - true, true
