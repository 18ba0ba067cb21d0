from datetime import datetime
from urllib.parse import unquote, urlsplit

import pytest

from oddwatch import UsageError
from oddwatch.live.config import Alerts, load_config
from oddwatch.live.urls import readings_of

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
    assert len(front.given().zones.ignore) == 1 and "hunter2" not in repr(config) + repr(front)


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
        pytest.param("a = " + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep"),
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


@pytest.mark.parametrize("password", ["a#b", "a/b", "a?b", "100%", "a@b", "%41", "1234#x/y"])
def test_any_password_reaches_its_own_host_whole(tmp_path, monkeypatch, password):
    monkeypatch.setenv("WORD", password)
    (tmp_path / "c.toml").write_text(CAMERA)
    for url in (
        load(tmp_path / "c.toml").cameras["front"].url,
        f"RTSP://me:{password}@127.0.0.1/a",
    ):
        parts = [urlsplit(reading) for reading in readings_of(url, "It")]
        assert {(part.scheme, part.hostname) for part in parts} == {("rtsp", "127.0.0.1")}
        assert password in [unquote(part.password) for part in parts]


def test_a_url_that_could_mean_two_hosts_is_refused():
    with pytest.raises(UsageError, match="two ways") as raised:
        readings_of("rtsp://me:554/hunter2@127.0.0.1/a", "It")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(("name", "legacy"), [("Ворота", "cp1251"), ("前门", "gbk")])
def test_names_are_read_right_or_not_at_all(tmp_path, name, legacy):
    text, path = f'[cameras."{name}"]\nurl = "a.mp4"', tmp_path / "c.toml"
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        path.write_text(text, encoding)
        assert list(load(path).cameras) == [name]
    path.write_text(text, legacy)
    with pytest.raises(UsageError, match="UTF-8"):
        load(path)
