"""A model and a store of each released format, made from the drawn street. Never remake them."""

import lzma
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import oddwatch
from oddwatch.demo import scenarios
from oddwatch.store import alerts, events
from oddwatch.store.cameras import page_settings
from oddwatch.store.database import open_store
from oddwatch.web.reviewing import set_sensitivity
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


def watched(folder):
    """A watch's store: a runner marked normal, a cart, and a trespasser marked real."""
    return unpack("1-watch.db", folder / "oddwatch.db").parent


def assert_whole(folder):
    with open_store(folder) as store:
        ids = [row["event_id"] for row in alerts.unsettled(store, 0)]
        found = [events.get(store, event_id) for event_id in ids]
        page = page_settings(store, "drive")
    assert ids == ["fcfef2670b884673", "b92e2a29a7261302", "4cf35a4b096afc4c"]
    assert [
        (one.verdict, one.event.cues[0], one.event.start_s, one.event.end_s) for one in found
    ] == [
        ("normal", "speed", 2.0, 5.2),
        (None, "size", 9.8, 20.2),
        ("real", "presence", 2.2, 11.0),
    ]
    assert [example.event_id for example in page.examples] == ids[:1] and len(
        page.zones.ignore
    ) == 1
    assert {track.id for track in oddwatch.Results(folder).tracks} == {
        o.event.track_id for o in found
    }


def test_a_watchs_results_format_1_take_new_decisions_and_come_back_whole(tmp_path):
    assert_whole(watched(tmp_path))
    with open_store(tmp_path) as store:
        set_sensitivity(tmp_path, store, "drive", 0.2)
        assert [event.cues[0] for event in oddwatch.Results(tmp_path).events] == ["presence"]
        set_sensitivity(tmp_path, store, "drive", 1)
    assert_whole(tmp_path)


@pytest.mark.parametrize("blocks", [0, 1])
def test_a_migration_that_is_killed_loses_nothing(tmp_path, blocks):
    script = f"""
import os, signal, oddwatch
from oddwatch.store import format_1
packs = iter([format_1.pack] * {blocks} + [lambda _: os.kill(os.getpid(), signal.SIGKILL)])
format_1.pack = lambda block: next(packs)(block)
oddwatch.Results({str(watched(tmp_path))!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert_whole(tmp_path)


def test_an_old_store_that_may_not_be_written_still_opens(tmp_path, monkeypatch):
    before, connect = (watched(tmp_path) / "oddwatch.db").read_bytes(), sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **o: connect(f"file:{path}?mode=ro", uri=True, **o)
    )
    assert_whole(tmp_path)
    assert (tmp_path / "oddwatch.db").read_bytes() == before


def test_a_scene_model_of_format_1_takes_more_footage_and_judges_no_gait_it_never_saw(
    camera, tmp_path
):
    model = oddwatch.load_model(unpack("1.model", tmp_path / "a.model"))
    monitor = oddwatch.Monitor(model)
    readings = [monitor.push(*timed) for timed in camera.film(scenarios.walkers(8, seed=7), 8)]
    assert max(reading.score for reading in readings[5:]) < 0.7
    updated = oddwatch.learn(camera.film(scenarios.walkers(8, seed=8), 8), update=model)
    assert (
        updated.state["breadth"].any()
        and updated.state["speed"][0].sum() > model.state["speed"][0].sum()
    )


@pytest.mark.parametrize("name", ["crae", "memae", "hybrid"])
def test_networks_of_format_1(camera, tmp_path, name):
    monitor = oddwatch.Monitor(unpack(f"1-{name}.model", tmp_path / "a.model"))
    sprites = [scenarios.crossing(-3, 0.7, rightward=True), *scenarios.runner(2.5)]
    scores = [monitor.push(*timed).score for timed in camera.film(sprites, 5)]
    assert max(scores[30:]) > 1.15 * max(scores[8:22]) > 0
