"""The compiled loops against OpenCV's answers, and how they are compiled and kept."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddwatch.detectors.scene import things
from oddwatch.features import flow, neighbours, picture
from oddwatch.features.cells import parts_of
from oddwatch.features.pyramid import BORDER, LEVELS, blank_pyramid, complete, picture_of
from oddwatch.features.slopes import slopes_of
from tests.support.programs import on_small_disk

SIDES, SEEDS = st.integers(2, 40), st.integers(0, 99)


def noise(seed, rows, columns):
    return np.random.default_rng(seed).integers(0, 256, (rows, columns), np.uint8)


def pyramid_of(grey):
    pyramid = blank_pyramid(*grey.shape)
    picture_of(pyramid)[:] = grey
    complete(pyramid)
    return pyramid


def follow(start, end, points, guesses, levels, steps, precision):
    found, pyramids = guesses.copy(), map(pyramid_of, (start, end))
    return found, flow.follow(*pyramids, points, found, levels, steps, precision)


@given(SEEDS, SIDES, SIDES)
def test_pyramids_halves_and_differences(seed, rows, columns):
    grey, other = (noise(seed + n, 4 * rows, 4 * columns) for n in range(2))
    pyramid, small = pyramid_of(grey), grey
    for level in range(LEVELS):
        bordered = cv2.copyMakeBorder(small, *[BORDER] * 4, cv2.BORDER_REFLECT_101)
        assert (pyramid[level, : len(bordered), : bordered.shape[1]] == bordered).all()
        small = cv2.pyrDown(small)
    half = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert (picture.Picture(grey).half == picture.LOG[half]).all()
    assert picture.differing(grey, other, seed) == (cv2.absdiff(grey, other) > seed).sum()


def test_pictures_of_any_layout_are_taken_but_not_of_two_sizes():
    grey = noise(0, 400, 400)
    grey.flags.writeable = False
    whole, part = picture.Picture(grey), picture.Picture(grey[:64, :64])
    assert picture.differing(whole.grey, ~grey, 0) == grey.size
    with pytest.raises(ValueError, match="two sizes"):
        picture.changed_cells(whole, part)


@given(SEEDS, SIDES, SIDES, st.integers(0, 256))
def test_connected_parts_and_their_depth(seed, rows, columns, level):
    mask = (noise(seed, rows, columns).astype(int) < level).view(np.uint8)
    count, parts = cv2.connectedComponentsWithAlgorithm(mask, 8, cv2.CV_32S, cv2.CCL_SAUF)
    assert parts_of(mask)[0] == count and (parts_of(mask)[1] == parts).all()
    depth = cv2.distanceTransform(mask, cv2.DIST_L1, 3, dstType=cv2.CV_8U)
    girth = np.log(np.minimum(neighbours.grow(depth, 7).ravel(), 30) + 2.0)
    np.testing.assert_allclose(things._log_girth(mask, np.arange(mask.size)), girth, rtol=1e-5)


@given(SEEDS, SIDES, SIDES, st.integers(1, 60), st.sampled_from([np.uint8, np.float32]))
def test_grow_and_wear(seed, rows, columns, size, kind):
    grid, square = noise(seed, rows, columns).astype(kind), np.ones((size, size), np.uint8)
    assert (neighbours.grow(grid, size) == cv2.dilate(grid, square)).all()
    assert (neighbours.wear(grid, size) == cv2.erode(grid, square)).all()


@given(SEEDS, SIDES, SIDES, st.sampled_from([1, 3, 5, 7, 9, 11, 13, 15, 21]))
def test_means_edges_and_slopes(seed, rows, columns, size):
    grey = noise(seed, 2 * rows, 2 * columns)
    grid, square = grey.astype(np.float32), np.ones((3, 3), np.uint8)
    for ours, theirs in (
        (neighbours.box_mean(grid, size), cv2.blur(grid, (size, size))),
        (neighbours.edges(grid), cv2.morphologyEx(grid, cv2.MORPH_GRADIENT, square)),
        (
            neighbours.in_cells(grid),
            cv2.resize(grid, (columns, rows), interpolation=cv2.INTER_AREA),
        ),
        (slopes_of(grey)[0], cv2.Sobel(grid, -1, 1, 0) / 4),
        (slopes_of(grey)[1], cv2.Sobel(grid, -1, 0, 1) / 4),
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


@given(SEEDS, st.floats(-6, 6), st.floats(-6, 6))
def test_points_are_followed_to_a_fraction_of_a_pixel(seed, right, down):
    start = cv2.normalize(cv2.GaussianBlur(noise(seed, 120, 160), (0, 0), 3), None, 0, 255, 32)
    end = cv2.warpAffine(start, np.float32([[1, 0, right], [0, 1, down]]), (160, 120))
    points = np.float32([(x, y) for x in range(30, 140, 20) for y in range(30, 100, 20)])
    found, residuals = follow(start, end, points, points, levels=3, steps=8, precision=0.01)
    assert np.abs(found - points - (right, down)).max() < 0.15 and residuals.max() < 2


@given(SEEDS, SIDES, SIDES, st.floats(width=32), st.floats(-40, 80, width=32))
def test_no_guess_leads_outside_the_picture(seed, rows, columns, wild, near):
    grey, points = noise(seed, rows, 2 * columns), np.float32([(1, 1)] * 2 + [(near, near)])
    guesses = np.float32([(wild, near), (near, wild), (near, near)])
    _, residuals = follow(grey, grey, points, guesses, levels=4, steps=5, precision=0.05)
    assert (residuals >= 0).all() and (abs(wild) < 1000 or np.isinf(residuals[:2]).all())


@given(SEEDS, SIDES, SIDES, st.sampled_from([1, 3, 5, 13, 21]), SIDES, SIDES)
def test_means_of_a_grid_with_empty_rows(seed, rows, columns, size, top, bottom):
    grid = noise(seed, rows, columns).astype(np.float32)
    grid[: top - 2] = grid[bottom:] = 0
    np.testing.assert_allclose(
        neighbours.box_mean(grid, size), cv2.blur(grid, (size, size)), atol=1e-3
    )


def test_a_mean_needs_a_middle():
    with pytest.raises(ValueError, match="odd"):
        neighbours.box_mean(np.ones((6, 8), np.float32), 4)


def test_a_blank_window_is_lost():
    blank, points = np.full((64, 64), 128, np.uint8), np.float32([(32, 32)])
    assert np.isinf(follow(blank, blank, points, points, levels=2, steps=5, precision=0.05)[1])


PROGRAM = """
from oddwatch.kernels.kernel import kernel
from helper import scaled, times

@kernel
def answer(number: int) -> int:
    return (scaled(number) + times(number)) // 2  # a kernel, and code that is copied in

print(answer(2))
"""
HELPER = """
from oddwatch.kernels.kernel import inner, kernel

FACTOR = {}

@inner
def times(number):
    return FACTOR * number

@kernel
def scaled(number: int) -> int:
    return times(number)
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


def test_a_caller_is_never_left_with_the_symbol_of_an_earlier_compilation(answer, tmp_path):
    assert answer(3) == (6, True)
    for path in tmp_path.glob("__pycache__/helper*"):
        path.unlink()
    first = "import numba\nnumba.njit(lambda: 0)()\n"  # which shifts the numbers in symbols
    (tmp_path / "sitecustomize.py").write_text(first)
    assert [answer(3, PYTHONPATH=str(tmp_path)), answer(3)] == [(6, True), (6, False)]


def test_a_read_only_install_keeps_it_for_the_user_or_does_without(answer, tmp_path):
    (tmp_path / "__pycache__").touch()  # which stops even root from writing there
    home = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert [answer(3, **home), answer(3, **home)] == [(6, True), (6, False)]
    assert answer(3, XDG_CACHE_HOME=str(tmp_path / "__pycache__")) == (6, True)


def test_a_full_disk_does_not_stop_it(answer, tmp_path):
    (folder := tmp_path / "__pycache__").mkdir()
    assert answer(3, lambda command: on_small_disk(command, folder, "4k")) == (6, True)
