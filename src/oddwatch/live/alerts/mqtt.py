"""MQTT, with Home Assistant's discovery and availability."""

import json
import logging
from collections.abc import Sequence

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from oddwatch.events.event import TROUBLE_KINDS, UNUSUAL
from oddwatch.live.alerts.channels import TIMEOUT_S, Alert
from oddwatch.live.config import Mqtt
from oddwatch.paths import slug
from oddwatch.server.live_view import CameraStatus

log = logging.getLogger(__name__)


class Broker:
    def __init__(self, config: Mqtt, cameras: Sequence[str]) -> None:
        self._config, self._cameras = config, cameras
        self._availability = f"{config.topic}/availability"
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
        client.connect_async(config.host, config.port, keepalive=20)
        client.loop_start()

    def send(self, alert: Alert) -> None:
        if not self._client.is_connected():
            raise ConnectionError
        topic = self._topic(alert.event.camera)
        if alert.picture:
            self._client.publish(f"{topic}/picture", alert.picture.read_bytes(), qos=1, retain=True)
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
            log.warning("The MQTT broker refuses the connection: %s.", code)
        else:
            self._introduce()

    def _introduce(self) -> None:
        """On every connection, because a restarted broker may have forgotten everything."""
        self._published = {}
        kinds = [UNUSUAL, *TROUBLE_KINDS]
        for camera in self._cameras:
            topic = self._topic(camera)
            node = slug(topic).encode("punycode").decode().strip("-")  # discovery takes ASCII only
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
            for kind, entity in entities.items():
                entity |= {
                    "unique_id": f"{node}-{kind}",
                    "availability_topic": self._availability,
                    "device": {
                        "identifiers": [node],
                        "name": f"oddwatch {camera}",
                        "manufacturer": "oddwatch",
                    },
                }
                self._client.publish(
                    f"{self._config.discovery_topic}/{kind}/{node}/config",
                    json.dumps(entity),
                    qos=1,
                    retain=True,
                )
        self._client.publish(self._availability, "online", qos=1, retain=True)
