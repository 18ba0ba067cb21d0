"""Who may ask: the Host and Origin headers, the token, and links that open one event only."""

import hmac
import ipaddress
import os
import re
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qs, unquote, urlsplit

from starlette.requests import Request

from oddwatch.errors import UsageError

COOKIE = "oddwatch"
_MIN_TOKEN_LENGTH = 12
_LINK = re.compile("/clip/([0-9a-z]+)(/verdict)?")


@dataclass(frozen=True)
class Access:
    url: str
    is_loopback: bool
    token: str | None = field(repr=False)

    @classmethod
    def of(
        cls, host: str, port: int, token: str | None = None, public_url: str | None = None
    ) -> Access:
        token = token or os.environ.get("ODDWATCH_TOKEN") or None
        address = _address(host)
        is_loopback = address.is_loopback if address else host == "localhost"
        if (public_url or not is_loopback) and len(token or "") < _MIN_TOKEN_LENGTH:
            raise UsageError(
                f"Serving beyond this computer needs a token of {_MIN_TOKEN_LENGTH} or more "
                "characters. Set ODDWATCH_TOKEN, or token under [http]."
            )
        name = f"[{host}]" if ":" in host else host
        name = socket.gethostname() if address and address.is_unspecified else name
        return cls((public_url or f"http://{name}:{port}").rstrip("/"), is_loopback, token)

    def clip_url(self, event_id: str) -> str:
        """Alerts pass through other people's servers, so they never carry the token itself."""
        return f"{self.url}/clip/{event_id}" + (f"?key={self.sign(event_id)}" if self.token else "")

    def sign(self, text: str) -> str:
        return hmac.new((self.token or "").encode(), text.encode(), "sha256").hexdigest()[:32]

    def is_ours(self, request: Request) -> bool:
        """False for a request that another site's page made, directly or by rebinding its name."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            name, origin_host = urlsplit(f"//{host}").hostname or "", urlsplit(origin or "").netloc
        except ValueError:
            return False
        address, own = _address(name), urlsplit(self.url)
        names = {"localhost", own.hostname}
        if not self.is_loopback:
            names |= {socket.gethostname().lower(), f"{socket.gethostname().lower()}.local"}
        is_our_host = name in names or bool(
            address and (address.is_loopback or not self.is_loopback)
        )
        return is_our_host and (origin is None or origin_host in (host, own.netloc))

    def is_token(self, typed: str) -> bool:
        return hmac.compare_digest(typed.strip().encode(), (self.token or "").strip().encode())

    def admits(self, request: Request) -> bool:
        if self.token is None:
            return True
        path = request.scope["path"]
        offers = [
            (request.headers.get("authorization", ""), f"Bearer {self.token}"),
            (request.cookies.get(COOKIE, ""), self.sign(" session")),
        ]
        if path == "/":
            offers += [(typed, self.token) for typed in _tokens_in(request.url.query)]
        if link := _LINK.fullmatch(path):
            offers.append((request.query_params.get("key", ""), self.sign(link[1])))
        return any(hmac.compare_digest(given.encode(), wanted.encode()) for given, wanted in offers)


def _tokens_in(query: str) -> list[str]:
    """As a program would encode it, and as a person types it: with a + or & that means itself."""
    typed = query.partition("token=")[2]
    return [*parse_qs(query).get("token", ())[:1], unquote(typed), typed]


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None
