"""Assembling a page that needs nothing but itself."""

import base64
import hashlib
import html
from importlib.resources import files
from string import Template

import msgspec

_RESULTS = ("common", "clock", "timeline", "cards", "cameras", "events")
_SCRIPTS = {
    "results": (*_RESULTS, "embedded", "results"),
    "served": (
        *_RESULTS,
        "served",
        "viewer",
        "sketch",
        "zones",
        "search",
        "sensitivity",
        "live",
        "results",
    ),
    "evaluation": ("common", "evaluation"),
}
_NO_SCRIPT = "<noscript>This page needs JavaScript.</noscript>"


def render(kind: str, title: str, data: object, plain: str = _NO_SCRIPT) -> str:
    """`plain` is the HTML that shows until the script runs."""
    script = "\n".join(asset(f"{name}.js") for name in ("vendor/uPlot.iife.min", *_SCRIPTS[kind]))
    return Template(asset("page.html")).substitute(
        title=html.escape(title),
        style=asset("vendor/uPlot.min.css") + asset("style.css"),
        # With no "<" left, nothing in the data can end its element.
        data=msgspec.json.encode(data).decode().replace("<", "\\u003c"),
        plain=plain,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def data_url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")
