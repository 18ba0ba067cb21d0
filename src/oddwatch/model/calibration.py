"""Alarm levels from scores on held-out footage, and the common scale that they define."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oddwatch.arrays import Array
from oddwatch.detectors.contract import Cue
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S

STRICTEST_DEFAULT_PER_HOUR = 1 / 24
# Footage that held no false alarm still allows three in that time (the rule of three).
_VOUCHED_ALARMS = 3.0
_KEPT_PEAKS = 2000
_THINNED_SHARE = 0.8  # thinning by less would never remove one of the top few peaks
_MIN_PEAKS_TO_FIT, _FITTED_PEAKS = 12, 60
_COUNTABLE_ALARMS = 20  # from here on, counting is better than fitting
_TOLERATED_ANOMALIES = 6
_OUTLIER_CHANCE = 0.001
_IGNORED_TOP_PEAKS = 2  # they are too erratic to fit by
MIN_LENGTH_S = 0.15  # of an event, at or over the alarm level: three samples at ten a second
_EPISODE_SHARE = 0.6
_SHORT_FOOTAGE_SPREADS = 6.0
_MAX_TYPICAL_SCORE = 0.4


@dataclass(frozen=True)
class Tail:
    """One cue's raw scores on footage that the detector had not learned from."""

    peaks: tuple[float, ...]  # the highest separate occurrences, highest first
    typical: float
    spread: float

    @classmethod
    def of(cls, times_s: Array, raw: Array, cue: Cue) -> Tail:
        low, typical, high = np.percentile(raw, (16, 50, 84)).tolist()
        return cls(_peaks(times_s, raw, cue.episode_s, typical), typical, (high - low) / 2)

    def level(self, allowed: float, cue: Cue) -> float:
        """The raw score that `allowed` held-out occurrences are expected to pass."""
        if len(self.peaks) >= _MIN_PEAKS_TO_FIT and cue.tells == "manner":
            level = _fitted_level(np.array(self.peaks), allowed)
        elif cue.min_level:
            level = 0.0
        else:
            level = self.typical + _SHORT_FOOTAGE_SPREADS * self.spread
        return max(level, cue.min_level, self.typical * 1.001 if not cue.min_level else 0, 1e-6)


@dataclass(frozen=True)
class Scale:
    """Raw score to score: zero stays zero, typical footage stays low, the alarm level is 1."""

    typical: float
    level: float
    steepness: float = 1.0

    def __call__(self, raw: float) -> float:
        score = self._linear(raw)
        return score if score >= 1 else math.pow(score, self.steepness)

    def raw(self, scores: Array) -> Array:
        """Back from scores, for protocols that are defined on a paper's own error."""
        typical, knee = self._knee
        linear = np.minimum(scores, 1) ** (1 / self.steepness) + np.maximum(scores - 1, 0)
        above = typical + (linear - knee) / (1 - knee) * (self.level - typical)
        return np.asarray(np.where(linear < knee, linear / (knee or 1) * typical, above))

    @property
    def _knee(self) -> tuple[float, float]:
        typical = min(self.typical, 0.999 * self.level)
        return typical, min(typical / self.level, _MAX_TYPICAL_SCORE)

    def _linear(self, raw: float) -> float:
        typical, knee = self._knee
        if raw < typical:
            return raw / typical * knee
        return knee + (raw - typical) / (self.level - typical) * (1 - knee)


@dataclass(frozen=True)
class Calibration:
    held_out_s: float
    tails: dict[str, Tail]

    @classmethod
    def of(cls, table: Array, cues: Mapping[str, Cue]) -> Calibration:
        """From one held-out stretch: a row for each frame, of its time and each cue's raw score."""
        times_s = table[:, 0]
        tails = {
            name: Tail.of(times_s, table[:, n], cue)
            for n, (name, cue) in enumerate(cues.items(), 1)
        }
        return cls(max(float(np.diff(times_s).clip(max=MAX_FRAME_INTERVAL_S).sum()), 0.1), tails)

    @classmethod
    def join(cls, parts: Sequence[Calibration]) -> Calibration:
        weights = [part.held_out_s for part in parts]
        tails = {}
        for name in parts[-1].tails:
            each = [part.tail(name) for part in parts]
            peaks = sorted((peak for tail in each for peak in tail.peaks), reverse=True)
            tails[name] = Tail(
                tuple(peaks[:_KEPT_PEAKS]),
                typical=_weighted_median([tail.typical for tail in each], weights),
                spread=_weighted_median([tail.spread for tail in each], weights),
            )
        return cls(sum(weights), tails)

    def tail(self, cue: str) -> Tail:
        """A model from an earlier release lacks the newer cues."""
        return self.tails.get(cue, Tail((), 0.0, 0.0))

    def limited_to(self, longest_s: float) -> Calibration:
        """As if only that much footage had been held out: an even sample of the peaks."""
        share = longest_s / self.held_out_s
        if share > _THINNED_SHARE:
            return self
        tails = {
            name: replace(tail, peaks=_thinned(tail.peaks, share))
            for name, tail in self.tails.items()
        }
        return Calibration(longest_s, tails)

    @property
    def vouched_per_hour(self) -> float:
        """The lowest rate of false alarms that this much footage can support."""
        return _VOUCHED_ALARMS * 3600 / self.held_out_s

    @property
    def default_per_hour(self) -> float:
        return max(self.vouched_per_hour, STRICTEST_DEFAULT_PER_HOUR)

    def scales(self, cues: Mapping[str, Cue], per_hour: float) -> dict[str, Scale]:
        # Other footage will bring more or fewer than this did, so aim two standard errors lower.
        allowed = (math.sqrt(per_hour * self.held_out_s / 3600 + 1) - 1) ** 2
        # The allowance is shared among the cues that would use a tenth of it.
        sharing = sum(
            self.tail(n).level(allowed / 10, cue) > cue.min_level for n, cue in cues.items()
        )
        return {
            name: Scale(
                0.0 if cue.min_level else self.tail(name).typical,
                self.tail(name).level(allowed / max(sharing, 1), cue),
                cue.steepness,
            )
            for name, cue in cues.items()
        }


def _peaks(times_s: Array, raw: Array, episode_s: float, typical: float) -> tuple[float, ...]:
    """Each takes with it the run that would be its event, so that one occurrence counts once."""
    if len(raw) < 3:
        return ()
    samples = min(1 + math.ceil(MIN_LENGTH_S / max(np.median(np.diff(times_s)), 0.01)), len(raw))
    sustained = np.lib.stride_tricks.sliding_window_view(raw, samples).min(axis=1)
    times_s, peaks = times_s[: len(sustained)], []
    while (peak := float(sustained.max())) > 0:
        peaks.append(peak)
        at = int(sustained.argmax())
        is_low = sustained <= typical + _EPISODE_SHARE * max(peak - typical, 0)
        before, after = times_s[:at][is_low[:at]], times_s[at:][is_low[at:]]
        start_s = min(before[-1] if len(before) else -math.inf, times_s[at] - episode_s)
        end_s = max(after[0] if len(after) else math.inf, times_s[at] + episode_s)
        sustained[(times_s > start_s) & (times_s < end_s)] = 0
    return tuple(peaks)


def _thinned(peaks: tuple[float, ...], share: float) -> tuple[float, ...]:
    ranks = (np.arange(int(len(peaks) * share)) + 1) / share - 1
    return tuple(np.interp(ranks, np.arange(len(peaks)), peaks).tolist()) if peaks else ()


def _fitted_level(peaks: Array, allowed: float) -> float:
    # Peaks far beyond the tail's own reach are anomalies, and would push every rank down.
    reach = _extrapolated(peaks[_TOLERATED_ANOMALIES:], _OUTLIER_CHANCE)
    ordinary = peaks[min(int((peaks > reach).sum()), _TOLERATED_ANOMALIES) :]
    if allowed >= min(len(ordinary), _COUNTABLE_ALARMS):
        return float(ordinary[min(int(allowed), len(ordinary) - 1)])
    return _extrapolated(ordinary, allowed)


def _extrapolated(peaks: Array, allowed: float) -> float:
    """An exponential tail is a line in log rank. Theil-Sen's line shrugs off a few outliers."""
    last = min(len(peaks), _FITTED_PEAKS)
    ranks = np.unique(np.geomspace(_IGNORED_TOP_PEAKS + 1, last, 24).round().astype(int))
    x, y = np.log(ranks), peaks[ranks - 1]
    first, second = np.triu_indices(len(ranks), 1)
    slope = np.median((y[second] - y[first]) / (x[second] - x[first]))
    return float(np.median(y - slope * x) + slope * math.log(allowed))


def _weighted_median(values: Sequence[float], weights: Sequence[float]) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
