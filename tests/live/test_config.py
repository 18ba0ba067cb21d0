from datetime import datetime

import pytest

from oddwatch import UsageError
from oddwatch.live.config import Alerts, load_config

CAMERA = '[cameras.front]\nurl = "rtsp://me:${WORD}@127.0.0.1/a"\n'


def load(source):
    return load_config(str(source), top={}, http={}, camera={})


def test_secrets_come_from_the_environment_and_stay_out_of_sight(tmp_path, monkeypatch):
    monkeypatch.setenv("WORD", "hunter2")
    (tmp_path / "c.toml").write_text(
        CAMERA + 'model = "front.model"\nignore = ["0,0 1,0.2"]', "utf-8-sig"
    )
    config = load(tmp_path / "c.toml")
    front = config.cameras["front"]
    assert (front.url, front.model) == (
        "rtsp://me:hunter2@127.0.0.1/a",
        str(tmp_path / "front.model"),
    )
    assert len(front.zones().ignore) == 1 and "hunter2" not in repr(config) + repr(front)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (CAMERA + "sensitivty = 2", "unknown key `sensitivty` - at `cameras"),
        ("[alert]\n" + CAMERA, "unknown key `alert`"),
        (CAMERA + '[alerts]\nwebhook = "ftp://me:hunter2@127.0.0.1"', "alerts.webhook"),
        (CAMERA + '[alerts]\nschedule = ["nights"]', "not a schedule"),
        (CAMERA.replace("WORD", "UNSET"), "UNSET.*not set"),
        (CAMERA + "url", "not valid TOML"),
        ("", "cameras"),
    ],
)
def test_mistakes_are_named(tmp_path, monkeypatch, text, complaint):
    monkeypatch.setenv("WORD", "hunter2")
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(UsageError, match=complaint) as raised:
        load(tmp_path / "c.toml")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:hunter2@cam/a",
        "rtsp://me:a@hunter2@cam:554",
        "rtsp://me:x/hunter2@cam",
        "http://cam/?pwd=a@hunter2",
        "rtsp://cam/pw=hunter2",
    ],
)
def test_a_lone_cameras_name_holds_no_password(url):
    assert list(load(url).cameras) in (["cam"], ["camera"])


def test_a_night_belongs_to_the_day_on_which_it_begins():
    alerts = Alerts(schedule=("Fri-Sat 22:00-06:00", "12:00-13:00"))
    times = {
        (1, 23): True,
        (2, 5): True,
        (3, 5): True,
        (3, 23): False,
        (1, 5): False,
        (4, 12): True,
        (4, 13): False,
    }
    assert {key: alerts.is_scheduled(datetime(2027, 1, *key)) for key in times} == times
