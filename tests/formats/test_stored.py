"""A model and a store of each released format, made from the drawn street. Never remake them."""

import lzma
from pathlib import Path

import pytest

import oddwatch
from oddwatch.demo import scenarios
from oddwatch.store import events
from oddwatch.store.cameras import page_settings
from oddwatch.store.database import open_store
from tests.support.footage import events_in


def unpack(name, path):
    path.write_bytes(lzma.decompress(Path(__file__).with_name(f"{name}.xz").read_bytes()))
    return path


def test_model_format_1(camera, tmp_path):
    model = oddwatch.load_model(unpack("1.model", tmp_path / "a.model"))
    assert (model.profile.sensitivity, len(model.profile.zones.ignore)) == (1.1, 1)
    assert [event.cues[0] for event in events_in(model, camera.film(scenarios.runner(2), 8))] == [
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
        assert len(page_settings(store, event.camera).examples) == 1


def test_a_migrated_store_has_the_tables_of_a_new_one(tmp_path):
    def layout(folder):
        folder.mkdir(exist_ok=True)
        with open_store(folder, create=True) as store:
            query = """SELECT tbl_name, c.name, c.type FROM sqlite_schema AS t,
                pragma_table_info(t.name) AS c WHERE t.type = 'table' ORDER BY 1, cid"""
            return list(map(tuple, store.execute(query)))

    unpack("1.db", tmp_path / "oddwatch.db")
    assert layout(tmp_path) == layout(tmp_path / "new")
