"""MQTT, with Home Assistant's discovery and availability."""

import json
import logging
import sys
from collections.abc import Sequence

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from oddwatch.errors import cause_of
from oddwatch.events.event import TROUBLE_KINDS, UNUSUAL
from oddwatch.live.alerts.channels import TIMEOUT_S, Alert, DeliveryError
from oddwatch.live.config import Mqtt
from oddwatch.paths import slug
from oddwatch.web.live_view import CameraStatus

log = logging.getLogger(__name__)


class Broker:
    def __init__(
        self, config: Mqtt, site_id: str, cameras: Sequence[str], removed: Sequence[str]
    ) -> None:
        """`removed` are cameras that this site once had."""
        self._config, self._cameras = config, cameras
        self._removed = {
            f"{config.discovery_topic}/sensor/{self._node(name)}/config": name for name in removed
        }
        self._availability = f"{config.topic}/availability/{site_id}"
        self.problem = ""
        self._published: dict[str, str] = {}
        client = self._client = Client(CallbackAPIVersion.VERSION2)
        client.max_queued_messages_set(100 + 10 * len(cameras))
        client.reconnect_delay_set(1, 15)
        client.will_set(self._availability, "offline", qos=1, retain=True)
        if config.username:
            client.username_pw_set(config.username, config.password)
        if config.tls or config.ca_file:
            client.tls_set(config.ca_file)
        client.on_connect = lambda _client, _data, _flags, code, _more: self._greet(code)
        client.on_connect_fail = lambda *_: self._fail(sys.exception())
        client.on_disconnect = lambda _client, _data, _flags, code, _more: self._part(code)
        client.on_message = lambda _client, _data, message: self._forget_if_ours(message)
        client.connect_async(config.host, config.port, keepalive=20)
        client.loop_start()

    def send(self, alert: Alert) -> None:
        if not self._client.is_connected():
            raise DeliveryError(self.problem or "not connected")
        topic = self._topic(alert.event.camera)
        if alert.jpeg:
            self._client.publish(f"{topic}/picture", alert.jpeg, qos=1, retain=True)
        message = self._client.publish(
            f"{topic}/event", json.dumps({**alert.fields(), "event_type": alert.event.kind}), qos=1
        )
        message.wait_for_publish(TIMEOUT_S)
        if not message.is_published():
            raise TimeoutError

    def show(self, status: CameraStatus) -> None:
        topic = self._topic(status.name)
        for name, value in (
            (f"{topic}/state", status.state),
            (f"{topic}/unusual", "ON" if status.is_alarmed else "OFF"),
        ):
            if self._client.is_connected() and self._published.get(name) != value:
                self._published[name] = value
                self._client.publish(name, value, qos=1, retain=True)

    def close(self) -> None:
        if self._client.is_connected():
            self._client.publish(
                self._availability, "offline", qos=1, retain=True
            ).wait_for_publish(1.0)
        self._client.disconnect()

    def _topic(self, camera: str) -> str:
        return f"{self._config.topic}/{slug(camera)}"

    def _greet(self, code: ReasonCode) -> None:
        if code.is_failure:
            self._report(f"the broker refuses the connection: {code}")
            return
        self.problem = ""
        self._introduce()
        for topic in self._removed:
            self._client.subscribe(topic)

    def _fail(self, error: BaseException | None) -> None:
        cause = cause_of(error) if isinstance(error, Exception) else "no answer"
        self._report(f"the broker cannot be reached: {cause}")

    def _part(self, code: ReasonCode) -> None:
        if code.is_failure and not self.problem:
            self._report("the broker ended the connection; check its port, and whether it uses tls")

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("MQTT: %s.", problem)
        self.problem = problem

    def _forget_if_ours(self, discovery: MQTTMessage) -> None:
        """Take a removed camera out of Home Assistant, unless another site has it by now."""
        ours = (self._availability, self._availability.rpartition("/")[0])
        if any(json.dumps(topic).encode() in discovery.payload for topic in ours):
            camera = self._removed[discovery.topic]
            retained = [f"{self._topic(camera)}/{name}" for name in ("state", "unusual", "picture")]
            for topic in (*self._discovery(camera), *retained):
                self._client.publish(topic, None, qos=1, retain=True)

    def _node(self, camera: str) -> str:
        return slug(self._topic(camera)).encode("punycode").decode().strip("-")  # ASCII only

    def _introduce(self) -> None:
        """On every connection, because a restarted broker may have forgotten everything."""
        self._published = {}
        for camera in self._cameras:
            for topic, entity in self._discovery(camera).items():
                self._client.publish(topic, json.dumps(entity), qos=1, retain=True)
        self._client.publish(self._availability, "online", qos=1, retain=True)

    def _discovery(self, camera: str) -> dict[str, dict[str, object]]:
        topic, node, kinds = self._topic(camera), self._node(camera), [UNUSUAL, *TROUBLE_KINDS]
        entities: dict[str, dict[str, object]] = {
            "binary_sensor": {
                "name": "Unusual",
                "state_topic": f"{topic}/unusual",
                "device_class": "motion",
            },
            "sensor": {"name": "State", "state_topic": f"{topic}/state"},
            "image": {
                "name": "Last event",
                "image_topic": f"{topic}/picture",
                "content_type": "image/jpeg",
            },
            "event": {"name": "Event", "state_topic": f"{topic}/event", "event_types": kinds},
        }
        device = {"identifiers": [node], "name": f"oddwatch {camera}", "manufacturer": "oddwatch"}
        shared = {"availability_topic": self._availability, "device": device}
        return {
            f"{self._config.discovery_topic}/{kind}/{node}/config": entity
            | shared
            | {"unique_id": f"{node}-{kind}"}
            for kind, entity in entities.items()
        }
