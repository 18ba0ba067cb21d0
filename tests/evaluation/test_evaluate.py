"""Data sets, labels, and the whole job."""

import json
import shutil
import tracemalloc

import numpy as np
import pytest
import scipy.io
from PIL import Image

import oddwatch
from oddwatch import OddwatchError
from oddwatch.evaluation.labels import read_labels
from oddwatch.evaluation.layouts import open_dataset
from oddwatch.evaluation.tables import read_table
from tests.support.footage import encode, numbered


@pytest.fixture
def plain(tmp_path, normal, odd):
    for name, clip in (("train", normal), ("test", odd)):
        (tmp_path / name).mkdir()
        shutil.copy(clip, tmp_path / name)
    (tmp_path / "labels.csv").write_text("clip,start,end\nodd,6.4,0:00:10.2\n")
    return tmp_path


def test_a_model_beside_the_baseline_with_a_report(plain, model, tmp_path, page):
    evaluation = oddwatch.evaluate(plain, tmp_path / "out", model=model)
    scene, baseline = evaluation.results
    assert (scene.name, baseline.name) == ("scene", "difference") and evaluation.frame_auc > 0.9
    assert (scene.alarms.events_found, scene.alarms.false_events) == (
        1,
        0,
    ) and scene.alarms.median_delay_s < 1
    assert {"frame_auc", "frame_auc_per_clip_scaled", "eer"} <= json.loads(
        (tmp_path / "out/evaluation.json").read_text()
    ).keys()
    assert oddwatch.evaluate(plain, scores=tmp_path / "out/scores.csv").frame_auc == pytest.approx(
        evaluation.frame_auc
    )
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.locator("canvas").count() == 2 and page.locator("figure img").count() == 2
    assert "Worst misses" not in page.locator("main").inner_text(), "its one anomaly was found"
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator(".figures").evaluate("table => table.scrollWidth <= table.clientWidth")


def test_a_constant_score_gets_half_under_every_protocol(plain):
    (plain / "flat.csv").write_text(
        "clip,frame,score\n" + "".join(f"odd,{n},7\n" for n in range(300))
    )
    result = oddwatch.evaluate(plain, scores=plain / "flat.csv").results[0]
    assert {
        result.frame_auc,
        result.per_clip_mean_auc,
        result.frame_auc_per_clip_scaled,
        result.frame_auc_equation_13,
        result.eer,
    } == {0.5}
    assert result.frames_without_score == 20


@pytest.mark.parametrize(
    "content",
    [
        b"clip,first_frame,last_frame\n08,20,40\n",
        b"\xef\xbb\xbfClip;First Frame;Last Frame;Note\r\n;;;\r\n8;20;40;a bike\r\n",
        "My labels\n\nclip\tstart\tend\n08.MP4\t0:00:02\t00:04\n".encode("utf-16"),
        "sep=;\nNote;End (s);Start (s);Clip\nvélo;4,0;2,0;08\n".encode("cp1252"),
        b'"clip", "start", "end"\n"08", "12:00:02 AM", "12:00:04 AM"\n09,,\n',
    ],
)
def test_labels_as_spreadsheets_save_them(tmp_path, content):
    (tmp_path / "labels.csv").write_bytes(content)
    eight, nine = read_labels(tmp_path / "labels.csv", [tmp_path / "08.mp4", tmp_path / "09.mp4"])
    assert (
        list(np.flatnonzero(eight.truth(np.arange(99) / 10))) == list(range(20, 41))
        and not nine.labels
    )


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("clip,start,end\nother,1,2", "line 2: there is no test clip named 'other'"),
        ("clip,start,end\n\nodd,1,17", "line 3: the label runs to 17, past the end of odd"),
        ("clip,first_frame,last_frame\nodd,1,320", "past the end of odd at frame 319"),
        ("clip,first_frame,last_frame\nodd,1.5,9", "not a plain frame number"),
        ("clip,start,end\nodd,5,2", "before it starts"),
        ("clip,start,end\nodd,1,5,2,5", "more cells"),
        ("video,from,to\nodd,1,2", "no header line"),
        ("clip,start,end\n", "all normal"),
    ],
)
def test_bad_labels_say_which(plain, model, table, complaint):
    (plain / "labels.csv").write_text(table)
    with pytest.raises(OddwatchError, match=complaint):
        oddwatch.evaluate(plain, model=model)


def frames_in(folder, suffix, pictures):
    folder.mkdir(parents=True)
    for number, picture in enumerate(pictures, 1):
        Image.fromarray(picture).save(folder / f"{number:03}{suffix}")


def masks(count=20):
    made = np.zeros((count, 96, 160), np.uint8)
    made[5:10, 20:50, 60:90] = 1
    return made


def assert_labelled(root, name, **options):
    evaluation = oddwatch.evaluate(root, detector="difference", **options)
    assert evaluation.dataset.name == name and "incomplete" in evaluation.notes[0]
    assert all(
        list(np.flatnonzero(truth.is_anomalous)) == [5, 6, 7, 8, 9] for truth in evaluation.truths
    )
    assert evaluation.results[0].rbdc is not None
    return evaluation


def test_ucsd_as_officially_released(tmp_path):
    root = tmp_path / "UCSDped1"
    for part in ("Train/Train001", "Test/Test002"):
        frames_in(root / part, ".tif", numbered(20))
        (root / part / "._001.tif").write_bytes(b"x")
    frames_in(root / "Test/Test002_gt", ".bmp", masks() * 255)
    (root / "Test/UCSDped1.m").write_text(
        "T{end+1}.gt_frame = [1:2];\nT{end+1}.gt_frame = [6:7, 8:10];\n"
    )
    (root / "Test/UCSDped1.m~").write_text("")
    assert_labelled(root, "UCSD Ped1")
    with pytest.raises(OddwatchError, match="name one of UCSDped1"):
        open_dataset(tmp_path)


def test_avenue_as_officially_released(tmp_path):
    for part in ("training_videos", "testing_videos"):
        encode(tmp_path / "Avenue Dataset" / part / "01.avi", numbered(20), codec="mpeg4")
    cells = np.empty((1, 20), object)
    cells[0, :] = list(masks())
    (tmp_path / "ground_truth_demo/testing_label_mask").mkdir(parents=True)
    scipy.io.savemat(
        tmp_path / "ground_truth_demo/testing_label_mask/1_label.mat", {"volLabel": cells}
    )
    assert_labelled(tmp_path, "CUHK Avenue")
    assert_labelled(tmp_path / "Avenue Dataset", "CUHK Avenue")


def test_shanghaitech_by_camera_for_all_or_for_one(tmp_path):
    for number in ("01", "02"):
        encode(tmp_path / f"training/videos/{number}_001.avi", numbered(20), codec="mpeg4")
        frames_in(tmp_path / f"testing/frames/{number}_0014", ".jpg", numbered(20))
        for kind, array in (("pixel", masks()), ("frame", masks().max(axis=(1, 2)))):
            (tmp_path / f"testing/test_{kind}_mask").mkdir(exist_ok=True)
            np.save(tmp_path / f"testing/test_{kind}_mask/{number}_0014.npy", array)
    for camera, name, trained_on in (
        ("each", "ShanghaiTech", [1, 1]),
        ("all", "ShanghaiTech", [2]),
        ("2", "ShanghaiTech, camera 02", [1]),
    ):
        assert [
            len(scene.train)
            for scene in assert_labelled(tmp_path, name, camera=camera).dataset.scenes
        ] == trained_on


def test_another_teams_scores_reproduce_their_figures(data):
    evaluation = oddwatch.evaluate(data / "UCSDped2", scores=data / "memae-ped2-scores.csv")
    assert (round(evaluation.frame_auc_per_clip_scaled, 4), round(evaluation.frame_auc, 4)) == (
        0.9341,
        0.6958,
    )
    assert evaluation.results[0].frames_without_score == 12 * 15
    (comparison,) = evaluation.comparisons
    assert comparison.interval[0] < comparison.auc_difference < comparison.interval[1]


def test_reading_a_table_takes_a_few_times_its_size(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("clip,frame,score\n" + "".join(f"gate,{n},0.123456\n" for n in range(50_000)))
    tracemalloc.start()
    count = sum(1 for _ in read_table(path, ("clip", "frame", "score")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 50_000 and peak < 8 * path.stat().st_size
