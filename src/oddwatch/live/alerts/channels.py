"""Where alerts go: a webhook, or any service that Apprise knows."""

import base64
import logging
import re
from dataclasses import dataclass, replace
from typing import Any, Protocol

import msgspec

from oddwatch.errors import UsageError
from oddwatch.events.event import Event
from oddwatch.live.urls import readings_of
from oddwatch.wording import counted

TIMEOUT_S = 10.0
_TOO_LARGE = 413
_WORTH_RETRYING = (408, 425, 429)


@dataclass(frozen=True)
class Alert:
    event: Event
    clip_url: str | None
    jpeg: bytes | None
    missed: int = 0  # earlier alerts of its camera that grew too old to send

    def fields(self) -> dict[str, Any]:
        event = msgspec.to_builtins(replace(self.event, track=()))
        return {**event, "clip_url": self.clip_url, "missed_alerts": self.missed}


class DeliveryError(Exception):
    """Its text is safe to show. A library's own may hold a URL with a secret."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(f"HTTP {status}" if status else cause)
        self.is_permanent = 300 <= (status or 0) < 500 and status not in _WORTH_RETRYING


class Channel(Protocol):
    def send(self, alert: Alert) -> None:
        """Returns only once the other end has taken it."""


class Webhook:
    def __init__(self, url: str) -> None:
        import requests

        self._url, self._session = readings_of(url, "alerts.webhook")[0], requests.Session()

    def send(self, alert: Alert) -> None:
        status = self._post(alert)
        if status == _TOO_LARGE and alert.jpeg:
            status = self._post(replace(alert, jpeg=None))
        if not 200 <= status < 300:
            raise DeliveryError("", status)

    def _post(self, alert: Alert) -> int:
        picture = base64.b64encode(alert.jpeg).decode() if alert.jpeg else None
        return self._session.post(
            self._url, json={**alert.fields(), "picture_jpeg_base64": picture},
            headers={"Idempotency-Key": alert.event.id}, timeout=TIMEOUT_S, allow_redirects=False,
        ).status_code  # fmt: skip


class AppriseService:
    def __init__(self, url: str, number: int) -> None:
        import apprise

        logging.getLogger("apprise").setLevel(logging.INFO)  # see _notify
        self._service = apprise.Apprise()
        if not self._service.add(url):
            raise UsageError(f"alerts.apprise: entry {number} is not a URL that Apprise knows.")

    def send(self, alert: Alert) -> None:
        """A service that refuses the picture still gets the text, and gets it once."""
        try:
            self._notify(alert)
        except DeliveryError:
            if alert.jpeg is None:
                raise
            self._notify(replace(alert, jpeg=None))

    def _notify(self, alert: Alert) -> None:
        from apprise.attachment.memory import AttachMemory

        event = alert.event
        when = event.start_time.isoformat(" ", "seconds") if event.start_time else ""
        missed = (
            alert.missed and f"{counted(alert.missed, 'earlier alert')} could not be sent in time."
        )
        lines = (event.reason, when, alert.clip_url, missed, f"Event {event.id}")
        picture = alert.jpeg and AttachMemory(alert.jpeg, f"{event.id}.jpg", "image/jpeg")
        with self._service.notify(
            "\n".join(line for line in lines if line), f"oddwatch: {event.camera}",
            body_format="text", attach=picture, log_level=logging.INFO,
        ) as result:  # fmt: skip
            # Only its log tells the status, or that the text went before the picture failed.
            said = "\n".join(entry.message for entry in result.logs())
            if not result and not re.search("^Sent ", said, re.M):
                status = re.search(r"error=(\d{3})\b", said)
                raise DeliveryError("it cannot be reached", int(status[1]) if status else None)
