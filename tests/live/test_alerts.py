"""Which alerts go out, and what happens when a channel fails."""

import json
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from oddwatch.events.event import Event
from oddwatch.events.samples import NO_BOX
from oddwatch.live.alerts.channels import Alert, AppriseService, Webhook
from oddwatch.live.alerts.mqtt import Broker
from oddwatch.live.config import Alerts, Mqtt
from oddwatch.live.running import _apprise_numbers
from tests.support.listeners import service, subscriber, webhook
from tests.support.programs import broker, free_port, wait_for
from tests.support.site import driveway

JPEG = b"\xff\xd8 a picture"


def event(name, ago_s=0.0, kind="unusual"):
    start_time = datetime.fromtimestamp(time.time() - ago_s, UTC)
    return Event(kind, 0, 1, 0, 2, NO_BOX, "Too fast", id=name, camera="a", start_time=start_time)


@contextmanager
def posting(folder, url, **config):
    with driveway(folder, alerts=Alerts(**config), channels={"webhook": Webhook(url)}) as drive:
        outbox = drive.site.outbox
        outbox.states = lambda: dict(
            drive.store.execute("SELECT event_id, state FROM alerts").fetchall()
        )
        outbox.send = lambda event: outbox.post(event, JPEG, lambda store: None)
        yield outbox
        outbox.close(5)


def test_an_ntfy_that_refuses_attachments_gets_the_text():
    with service(lambda body: 400 if JPEG in body else 200) as ntfy:
        AppriseService(f"{ntfy.url.replace('http', 'ntfy')}/drive", 1).send(
            Alert(event("1"), None, JPEG)
        )
    assert [b"Too fast" in body for _, body in ntfy.bodies] == [False, True]


def test_discord_gets_the_text_once_though_it_refuses_the_picture(monkeypatch):
    with service(lambda body: 413 if JPEG in body else 200) as discord:
        channel = AppriseService(f"discord://{'1' * 18}/{'a' * 64}", 1)
        monkeypatch.setattr(type(channel._service[0]), "notify_url", discord.url)
        channel.send(Alert(event("1"), None, JPEG))
    assert sum(b"Too fast" in body for _, body in discord.bodies) == 1


@pytest.mark.parametrize("status", [301, 404])
def test_a_lasting_refusal_is_shown_and_not_retried(tmp_path, caplog, status):
    with service(lambda body: status) as hook, posting(tmp_path, hook.url) as outbox:
        outbox.send(event("1"))
        wait_for(lambda: outbox.states() == {"1": f"failed: HTTP {status}"})
    assert outbox.problems == {"webhook": f"HTTP {status}"} and f"HTTP {status}" in caplog.text
    assert len(hook.bodies) == 1


def test_a_stale_backlog_is_one_alert_that_counts_the_rest(tmp_path):
    with webhook() as hook, posting(tmp_path, hook.url) as outbox:
        hook.status = 503
        for hours in (4, 3, 2):
            outbox.send(event(str(hours), hours * 3600))
        wait_for(lambda: list(outbox.states().values()).count("expired") == 2)
        hook.status = 200
        wait_for(lambda: outbox.states()["2"] == "sent")
    assert [(body["id"], body["missed_alerts"]) for *_, body in hook.received] == [("2", 2)]
    assert not outbox.problems


def test_trouble_within_the_cool_down_is_held_and_sent_if_it_lasts(tmp_path):
    with webhook() as hook, posting(tmp_path, hook.url, cooldown_s=60) as outbox:
        blip, lasting = event("blip", 30, "signal_lost"), event("lasting", 20, "signal_lost")
        for one in (event("first", 40, "signal_lost"), blip, lasting):
            outbox.send(one)
        wait_for(lambda: outbox.states() == {"first": "sent", "blip": "held", "lasting": "held"})
        outbox.follow(blip, is_ongoing=False)
        for pending in outbox._pending:
            pending.due_s -= 60
        wait_for(lambda: outbox.states()["lasting"] == "sent")
        assert outbox.states()["blip"] == "suppressed: cool-down"


def test_the_schedule_holds_back_anomalies_and_never_trouble(tmp_path):
    closed = f"{(datetime.now(UTC).hour + 6) % 24}:00-{(datetime.now(UTC).hour + 7) % 24}:00"
    with webhook() as hook, posting(tmp_path, hook.url, schedule=(closed,)) as outbox:
        outbox.send(event("runner"))
        outbox.send(event("lens", kind="covered"))
        outbox.send(event("on time", -6 * 3600))
        wait_for(lambda: len(hook.received) == 2)
        assert outbox.states()["runner"] == "suppressed: outside the schedule"


def test_a_broker_that_is_not_there_is_a_problem():
    client = Broker(Mqtt(host="127.0.0.1", port=free_port()), "site", ["a"], [])
    assert "cannot be reached" in wait_for(lambda: client.problem)
    client.close()


def test_sites_have_their_own_availability_and_remove_only_their_own_cameras(tmp_path):
    config = Mqtt(host="127.0.0.1", port=(port := free_port()))
    with broker(tmp_path, port), subscriber(port) as messages:

        def entity(camera):
            return dict(messages).get(f"homeassistant/sensor/oddwatch-{camera}/config")

        first, second = Broker(config, "1", ["a", "b"], []), Broker(config, "2", ["c"], [])
        wait_for(lambda: entity("b") and entity("c"))
        first.close()
        gone, there = (json.loads(entity(camera))["availability_topic"] for camera in "bc")
        wait_for(lambda: [dict(messages).get(t) for t in (gone, there)] == [b"offline", b"online"])

        again = Broker(config, "1", ["a"], ["c", "b"])
        wait_for(lambda: entity("b") == b"")
        assert entity("a") and entity("c")
        again.close()
        second.close()


def test_alerts_can_be_limited_by_name_and_the_unnamed_still_go_out(tmp_path, monkeypatch):
    monkeypatch.setattr("oddwatch.live.alerts.outbox._NAME_WITHIN_S", 2.0)
    with webhook() as hook, posting(tmp_path, hook.url, labels=("Person",), cooldown_s=0) as outbox:
        for name in ("cat", "bicycle", "unsure", "late"):
            outbox.send(replace(event(name), track_id="1"))
        outbox.name("cat", "cat")
        outbox.name("unsure", None)
        outbox.name("bicycle", "bicycle")
        wait_for(lambda: len(hook.received) == 3)
        assert outbox.states()["cat"] == "suppressed: cat"
    labels = {body["id"]: body["label"] for *_, body in hook.received}
    assert labels == {"bicycle": "bicycle", "unsure": None, "late": None}


def test_a_service_keeps_its_waiting_alerts_when_the_list_changes():
    assert _apprise_numbers(["b", "c"], _apprise_numbers(["a", "b"], {})) == {"b": 2, "c": 1}
