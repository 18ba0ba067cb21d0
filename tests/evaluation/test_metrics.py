import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from oddwatch.evaluation import localisation, metrics
from oddwatch.evaluation.localisation import Localisation

A, NEAR_A, B, NOWHERE = (0, 0, 0.2, 0.2), (0.1, 0, 0.3, 0.2), (0.5, 0.5, 0.7, 0.7), (0.9, 0, 1, 0.1)


@given(seed=st.integers(0, 10**6), levels=st.integers(1, 30))
def test_auc_and_average_precision_agree_with_scikit_learn(seed, levels):
    random = np.random.default_rng(seed)
    truth = np.r_[True, False, random.random(80) < 0.3]
    scores = (random.integers(levels, size=82) + truth * random.integers(3)).astype(float)
    assert metrics.auc(truth, scores) == pytest.approx(roc_auc_score(truth, scores))
    assert metrics.average_precision(truth, scores) == pytest.approx(
        average_precision_score(truth, scores)
    )


def test_equal_error_rate():
    truth = np.array([0, 0, 0, 1, 0, 1, 1, 1], bool)
    assert metrics.equal_error_rate(truth, np.arange(8.0)) == 0.25
    assert metrics.equal_error_rate(truth, truth * 1.0) == 0
    assert metrics.equal_error_rate(truth, np.ones(8)) == 0.5


def test_the_two_scalings():
    assert list(metrics.scale_min_max(np.array([2.0, 3, 4]))) == [0, 0.5, 1]
    assert list(metrics.scale_equation_13(np.array([2.0, 3, 4]))) == [0, 0.25, 0.5]


def test_resampling_two_clips_gives_the_three_possible_pools():
    truths = [np.array([False, True])] * 2
    # The first alone is perfect and the second is wrong; together, one of four pairs is tied.
    aucs = metrics.resampled_aucs(truths, [np.array([0.0, 2]), np.array([2.0, 1])])
    assert set(aucs) == {1.0, 0.0, 0.625}


def test_rbdc_and_tbdc_on_a_worked_case():
    clip = Localisation()
    clip.add_regions([A, B], [(NEAR_A, 0.9), (NOWHERE, 0.8)])
    clip.add_regions([A, B], [(B, 0.5)])
    clip.add_regions([], [(A, 0.3)])
    clip.add_regions([], [])
    # Of four regions, one is found at no false region, and two from 1/4 of a false region a frame.
    assert localisation.rbdc([clip], 4) == pytest.approx(0.25 * 1 / 4 + 0.75 * 2 / 4)
    assert localisation.tbdc([clip], 4) == pytest.approx(0.25 * 1 / 2 + 0.75 * 2 / 2)
    # With one frame, the first false region already uses up the whole range.
    assert localisation.rbdc([clip], 1) == pytest.approx(1 / 4)


def test_a_track_needs_a_tenth_of_its_regions():
    for length, expected in ((10, 1), (11, 0)):
        clip = Localisation()
        for number in range(length):
            clip.add_regions([A], [(A, 1.0)] * (number == 0))
        assert localisation.tbdc([clip], length) == expected


def test_the_pixel_criterion_on_a_worked_case():
    mask, clip = np.zeros((2, 10), np.uint8), Localisation()
    mask[0] = 1
    ramp = np.float32([np.arange(10), [99] * 10])
    clip.add_frame(mask, ramp)  # four of ten true pixels reach 6; the 99s outside count for nothing
    clip.add_frame(mask, ramp / 3)
    clip.add_frame(mask * 0, np.float32([[0, 4]]))
    assert clip.frames == [(True, 6), (True, 2), (False, 4)]
    assert localisation.pixel_auc([clip]) == 0.5


def test_constant_heat_gets_half_under_the_pixel_criterion():
    clip = Localisation()
    for mask in (np.ones((4, 4)), np.zeros((4, 4))):
        clip.add_frame(mask, np.ones((2, 2), np.float32))
    assert localisation.pixel_auc([clip]) == 0.5
