"""The default detector may not fall below its committed figures, nor below these floors."""

import pytest

import oddwatch
from benchmarks.common import SCENES, figures

SLACK = 0.003  # processors round differently
FLOORS = {
    "Ped2": 0.985,
    "Ped1": 0.91,
    "Avenue": 0.82,
    "umn-lawn": 0.99,
    "umn-plaza": 0.98,
    "falls-bedroom": 0.9,
    "water": 0.97,
}
LOCATED = {"Ped2": (0.89, 0.98)}  # RBDC and TBDC
EVENTS = {"Ped2": (11, 2)}  # at least this many found, at most this many false


def test_the_committed_figures_meet_the_floors():
    assert all(figures("accuracy")[f"scene on {s}"]["frame_auc"] >= FLOORS[s] for s in SCENES)


# Ped1 takes as long as all the others together, so only benchmarks.accuracy runs it.
@pytest.mark.parametrize("scene", [scene for scene in SCENES if scene != "Ped1"])
def test_the_default_detector(data, scene, monkeypatch):
    # Entered as its own baseline, it is spared the second run.
    monkeypatch.setattr("oddwatch.evaluation.evaluate.BASELINE", "scene")
    monkeypatch.setattr("oddwatch.evaluation.evaluate._BASELINE_BUDGET_S", None)
    result = oddwatch.evaluate(data / SCENES[scene], jobs=1).results[0]
    # To the four places that the committed figures have.
    assert round(result.frame_auc, 4) >= max(
        FLOORS[scene], figures("accuracy")[f"scene on {scene}"]["frame_auc"] - SLACK
    )
    if scene in EVENTS:
        assert (
            result.alarms.events_found >= EVENTS[scene][0]
            and result.alarms.false_events <= EVENTS[scene][1]
        )
    if scene in LOCATED:
        assert result.rbdc >= LOCATED[scene][0] - SLACK and result.tbdc >= LOCATED[scene][1] - SLACK
