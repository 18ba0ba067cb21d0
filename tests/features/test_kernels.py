"""The compiled loops against OpenCV's answers, and how they are compiled and kept."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddwatch.features import neighbours
from oddwatch.features.flow import Pyramid, follow
from oddwatch.features.slopes import slopes_of
from tests.support.programs import on_small_disk

SIDES, SEEDS = st.integers(2, 40), st.integers(0, 99)


def noise(seed, rows, columns):
    return np.random.default_rng(seed).integers(0, 256, (rows, columns), np.uint8)


@given(SEEDS, SIDES, SIDES, st.integers(1, 60), st.sampled_from([np.uint8, np.float32]))
def test_grow_and_wear(seed, rows, columns, size, kind):
    grid, square = noise(seed, rows, columns).astype(kind), np.ones((size, size), np.uint8)
    assert (neighbours.grow(grid, size) == cv2.dilate(grid, square)).all()
    assert (neighbours.wear(grid, size) == cv2.erode(grid, square)).all()


@given(SEEDS, SIDES, SIDES, st.sampled_from([1, 3, 5, 7, 9, 11, 13, 15, 21]))
def test_means_edges_and_slopes(seed, rows, columns, size):
    picture = noise(seed, 2 * rows, 2 * columns)
    grid, square = picture.astype(np.float32), np.ones((3, 3), np.uint8)
    for ours, theirs in (
        (neighbours.box_mean(grid, size), cv2.blur(grid, (size, size))),
        (neighbours.edges(grid), cv2.morphologyEx(grid, cv2.MORPH_GRADIENT, square)),
        (
            neighbours.in_cells(grid),
            cv2.resize(grid, (columns, rows), interpolation=cv2.INTER_AREA),
        ),
        (slopes_of(picture)[0], cv2.Sobel(grid, -1, 1, 0) / 4),
        (slopes_of(picture)[1], cv2.Sobel(grid, -1, 0, 1) / 4),
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


@given(SEEDS, st.floats(-6, 6), st.floats(-6, 6))
def test_points_are_followed_to_a_fraction_of_a_pixel(seed, right, down):
    start = cv2.normalize(cv2.GaussianBlur(noise(seed, 120, 160), (0, 0), 3), None, 0, 255, 32)
    end = cv2.warpAffine(start, np.float32([[1, 0, right], [0, 1, down]]), (160, 120))
    points = np.float32([(x, y) for x in range(30, 140, 20) for y in range(30, 100, 20)])
    found, residuals = follow(
        Pyramid(start), Pyramid(end), points, points, levels=3, steps=8, precision=0.01
    )
    assert np.abs(found - points - (right, down)).max() < 0.15 and residuals.max() < 2


@given(SEEDS, SIDES, SIDES, st.floats(width=32), st.floats(-40, 80, width=32))
def test_no_guess_leads_outside_the_picture(seed, rows, columns, wild, near):
    picture, points = Pyramid(noise(seed, rows, columns)), np.float32([(1, 1)] * 2 + [(near, near)])
    guesses = np.float32([(wild, near), (near, wild), (near, near)])
    _, residuals = follow(picture, picture, points, guesses, levels=4, steps=5, precision=0.05)
    assert (residuals >= 0).all() and (abs(wild) < 1000 or np.isinf(residuals[:2]).all())


def test_a_blank_window_is_lost():
    blank, points = Pyramid(np.full((64, 64), 128, np.uint8)), np.float32([(32, 32)])
    assert np.isinf(follow(blank, blank, points, points, levels=2, steps=5, precision=0.05)[1])


PROGRAM = """
from oddwatch.kernels.kernel import kernel
from helper import scaled

@kernel
def answer(number: int) -> int:
    return scaled(number)

print(answer(2))
"""
HELPER = """
from oddwatch.kernels.kernel import inner

FACTOR = {}

@inner
def scaled(number):
    return FACTOR * number
"""


@pytest.fixture
def answer(tmp_path):
    """Runs the program, and gives what it printed and whether it said that it was compiling."""
    (tmp_path / "program.py").write_text(PROGRAM)

    def answer(factor, wrap=list, **environment):
        (tmp_path / "helper.py").write_text(HELPER.format(factor))
        kept = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        command = wrap([sys.executable, "-B", tmp_path / "program.py"])
        done = subprocess.run(command, capture_output=True, text=True, env=kept | environment)
        assert done.returncode == 0, done.stderr
        return int(done.stdout), "Compiling" in done.stderr

    return answer


def test_machine_code_is_kept_until_anything_in_it_changes(answer, tmp_path):
    assert [answer(3), answer(3), answer(4)] == [(6, True), (6, False), (8, True)]
    for path in tmp_path.glob("__pycache__/*.nb?"):
        path.write_bytes(b"")  # as after a power cut
    assert [answer(4), answer(4)] == [(8, True), (8, False)]


def test_a_read_only_install_keeps_it_for_the_user_or_does_without(answer, tmp_path):
    (tmp_path / "__pycache__").touch()  # which stops even root from writing there
    home = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert [answer(3, **home), answer(3, **home)] == [(6, True), (6, False)]
    assert answer(3, XDG_CACHE_HOME=str(tmp_path / "__pycache__")) == (6, True)


def test_a_full_disk_does_not_stop_it(answer, tmp_path):
    (folder := tmp_path / "__pycache__").mkdir()
    assert answer(3, lambda command: on_small_disk(command, folder, "4k")) == (6, True)
