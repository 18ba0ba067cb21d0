"""The model file, zones, and the alarm level."""

import dataclasses
import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import oddwatch
from oddwatch import Cue, ModelError, UsageError
from oddwatch.model import file
from oddwatch.model.calibration import Calibration, Scale
from oddwatch.model.zones import read_zones


def test_a_model_survives_saving_even_with_strided_arrays(model, tmp_path):
    loaded = oddwatch.load_model(model).revised(zones=read_zones(["0,0 0.5,0.5"], [], None))
    strided = dataclasses.replace(
        loaded, state={n: np.asfortranarray(a) for n, a in loaded.state.items()}
    )
    oddwatch.save_model(strided, tmp_path / "copy.model")
    copy = oddwatch.load_model(tmp_path / "copy.model")
    assert copy.profile == loaded.profile
    assert all(np.array_equal(copy.state[name], array) for name, array in loaded.state.items())


@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 8), in_header=st.booleans())
def test_a_cut_or_flipped_model_is_refused(model, tmp_path, place, bit, in_header):
    content = bytearray(model.read_bytes())
    at = int(place * (600 if in_header else len(content)))
    if bit == 8:
        del content[at:]
    else:
        content[at] ^= 1 << bit
    (tmp_path / "bad.model").write_bytes(content)
    try:
        loaded = oddwatch.load_model(tmp_path / "bad.model")
    except ModelError as error:
        assert "bad.model" in str(error)
    else:
        assert file.fingerprint(loaded) == file.fingerprint(oddwatch.load_model(model))


def test_files_that_are_not_models_of_ours(tmp_path):
    path = tmp_path / "x.model"
    newer = safetensors.numpy.save({}, {"oddwatch": json.dumps({"format_version": 2})})
    for content, complaint in (
        (b"", "empty"),
        (pickle.dumps([1]), "not an oddwatch model"),
        (b"\xff" * 64, "not an oddwatch model"),
        (newer, "Upgrade"),
    ):
        path.write_bytes(content)
        with pytest.raises(ModelError, match=complaint):
            oddwatch.load_model(path)
    with path.open("wb") as sparse:
        sparse.truncate(file.MAX_BYTES + 1)
    with pytest.raises(ModelError, match="no model is over"):
        oddwatch.load_model(path)


def test_a_mask_picture_and_polygons_combine(tmp_path):
    mask = np.zeros((30, 40), np.uint8)
    mask[:, 20:] = 255
    Image.fromarray(mask).save(tmp_path / "mask.png")
    zones = read_zones(["0,0 1,0.5"], [], tmp_path / "mask.png")
    assert zones.watched(2, 2).tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize("text", ["0,0 640,360", "0,0", "a,b c,d", "0,0 1,1 0.5", "0,0 1,1"])
def test_bad_zones(text):
    with pytest.raises(UsageError, match="zone"):
        read_zones([text], [], None)


def held_out(hours, seed, anomalies=0):
    """Smooth noise with an exponential tail, in stretches of two minutes."""
    random = np.random.default_rng(seed)
    raw = np.repeat(random.exponential(size=int(hours * 360)), 100) * np.tile(
        np.hanning(100), int(hours * 360)
    )
    for at in random.integers(len(raw), size=anomalies):
        raw[at : at + 30] = 100
    table = np.column_stack((np.arange(len(raw)) / 10, raw))
    return Calibration.join(
        [Calibration.of(part, CUES) for part in np.split(table, int(hours * 30))]
    )


CUES = {"noise": Cue("Noise")}


@pytest.mark.parametrize("per_hour", [30, 5, 0.5])
def test_the_level_keeps_under_the_rate_asked_for_despite_a_few_anomalies(per_hour):
    levels = [
        held_out(3, seed, anomalies=2).scales(CUES, per_hour)["noise"].level for seed in range(5)
    ]
    expected_per_hour = 360 * np.exp(-np.median(levels))
    assert per_hour / 4 < expected_per_hour < per_hour


def test_the_default_is_as_strict_as_the_footage_supports_down_to_one_a_day():
    assert [Calibration(3600 * hours, {}).default_per_hour for hours in (1, 72, 999)] == [
        3,
        1 / 24,
        1 / 24,
    ]


@given(typical=st.floats(0, 5), margin=st.floats(0.1, 5), steepness=st.sampled_from([1, 2]))
def test_scores_rise_from_zero_through_one_at_the_level(typical, margin, steepness):
    scale = Scale(round(typical, 2), typical + margin, steepness)
    raw = np.linspace(0, 20, 50)
    scores = np.array([scale(value) for value in raw])
    assert scores[0] == 0 and all(np.diff(scores) > 0) and scale(scale.level) == pytest.approx(1)
    assert scale.raw(scores) == pytest.approx(raw)
