"""A model and a store of each released format, made from the drawn street. Never remake them."""

import lzma
from pathlib import Path

import pytest

import oddwatch
from oddwatch.results import events
from oddwatch.results.store import open_store
from oddwatch.results.taught import taught
from oddwatch.synthetic import cast
from tests.support.footage import events_in


def unpack(name, path):
    path.write_bytes(lzma.decompress(Path(__file__).with_name(f"{name}.xz").read_bytes()))
    return path


def test_model_format_1(camera, tmp_path):
    model = oddwatch.load_model(unpack("1.model", tmp_path / "a.model"))
    assert (model.profile.sensitivity, len(model.profile.zones.ignore)) == (1.1, 1)
    assert [event.cues[0] for event in events_in(model, camera.film(cast.runner(2), 8))] == [
        "speed"
    ]


def test_results_format_1(tmp_path):
    unpack("1.db", tmp_path / "oddwatch.db")
    results = oddwatch.Results(tmp_path)
    (event,), (scores,) = results.events, results.scores()
    assert event.start_time.isoformat().startswith("2027-01-01T12:00:0")
    assert len(scores.score) == 80 and scores.score.max() == pytest.approx(
        event.peak_score, abs=1e-3
    )
    with open_store(tmp_path) as store:
        assert events.get(store, event.id).verdict == "normal"
        assert len(taught(store, event.camera).examples) == 1
