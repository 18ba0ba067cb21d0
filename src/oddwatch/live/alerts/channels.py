"""Where alerts go: a webhook, or any service that Apprise knows."""

import base64
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import msgspec

from oddwatch.errors import UsageError
from oddwatch.events.event import Event

TIMEOUT_S = 10.0


@dataclass(frozen=True)
class Alert:
    event: Event
    clip_url: str | None
    picture: Path | None

    def fields(self) -> dict[str, Any]:
        return {**msgspec.to_builtins(replace(self.event, track=())), "clip_url": self.clip_url}


class Channel(Protocol):
    def send(self, alert: Alert) -> None:
        """Returns only once the other end has taken it."""


class Webhook:
    def __init__(self, url: str) -> None:
        import requests

        self._url, self._session = url, requests.Session()

    def send(self, alert: Alert) -> None:
        picture = base64.b64encode(alert.picture.read_bytes()).decode() if alert.picture else None
        response = self._session.post(
            self._url, json={**alert.fields(), "picture_jpeg_base64": picture},
            headers={"Idempotency-Key": alert.event.id}, timeout=TIMEOUT_S, allow_redirects=False,
        )  # fmt: skip
        if not 200 <= response.status_code < 300:
            raise ConnectionError(response.status_code)


class AppriseService:
    def __init__(self, url: str, number: int) -> None:
        import apprise

        self._service = apprise.Apprise()
        if not self._service.add(url):
            raise UsageError(f"alerts.apprise: entry {number} is not a URL that Apprise knows.")

    def send(self, alert: Alert) -> None:
        event = alert.event
        when = event.start_time.isoformat(" ", "seconds") if event.start_time else ""
        body = "\n".join(filter(None, (event.reason, when, alert.clip_url, f"Event {event.id}")))
        picture = str(alert.picture) if alert.picture else None
        if not self._service.notify(
            body, f"oddwatch: {event.camera}", body_format="text", attach=picture
        ):
            raise ConnectionError
