"""Names for tracks: the vote, and the real detector on real footage."""

import sys

import numpy as np
import pytest

import oddwatch
from oddwatch.objects.naming import Namer
from oddwatch.objects.views import Detection, View
from tests.support.footage import rows

BOX, LOWER, FEET = (0.4, 0.2, 0.6, 0.8), (0.35, 0.5, 0.65, 0.8), (0.42, 0.76, 0.58, 0.82)
SEEN = {
    "walker": [Detection("person", 0.99, BOX), Detection("skateboard", 0.99, FEET)],
    "rider": [Detection("person", 0.99, BOX), Detection("bicycle", 0.9, LOWER)],
    "dog": [Detection("dog", 0.9, BOX)],
    "doubt": [Detection("dog", 0.55, BOX)],
    "elsewhere": [Detection("car", 0.99, (0, 0, 0.3, 0.3))],
}


@pytest.mark.parametrize(
    ("views", "label"),
    [
        ("walker walker walker", "person"),
        ("rider walker rider rider", "bicycle"),
        ("dog walker rider doubt doubt", None),
        ("dog walker dog walker doubt", None),
        ("doubt doubt", None),
        ("elsewhere elsewhere", None),
        ("dog", None),
    ],
)
def test_views_vote(views, label):
    seen = iter(views.split())
    namer = Namer("", lambda _: SEEN[next(seen)], set())
    assert namer(View(np.zeros(1), BOX) for _ in views.split()) == label


def test_a_real_truck_and_bicycle(data, tmp_path, monkeypatch):
    monkeypatch.setattr("oddwatch.scanning.naming.MAX_NAMED", 2)
    clip = oddwatch.Footage(data / "UCSDped2/Test/Test004", fps=10)
    job = {"model": oddwatch.learn(data / "UCSDped2/Train", fps=10), "clips": False}
    truck, bicycle = oddwatch.scan(clip, tmp_path, objects=True, **job).events
    assert truck.label == "truck" and bicycle.reason.startswith("A bicycle, moving much faster")
    found = oddwatch.find(tmp_path, what="Bicycles")
    assert [match.track_id for match in found] == [bicycle.track_id]
    assert "never looked at" in found.notes[0]
    oddwatch.scan(clip, tmp_path, sensitivity=1.1, **job)
    assert [row["reason"][:10] for row in rows(tmp_path / "events.csv")][-1] == "A bicycle,"
    with pytest.raises(oddwatch.ModelError, match="cannot be loaded"):
        oddwatch.scan(clip, tmp_path, objects=tmp_path, **job)


def test_without_the_extra_it_says_what_to_install(odd, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(oddwatch.OddwatchError, match=r"\[objects\]"):
        oddwatch.scan(odd, tmp_path / "out", objects=True)
