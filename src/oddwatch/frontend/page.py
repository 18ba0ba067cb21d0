"""Assembling a page that needs nothing but itself."""

import base64
import hashlib
import html
from importlib.resources import files
from string import Template

import msgspec

_SCRIPTS = {
    "results": ("common.js", "timeline.js", "embedded.js", "results.js"),
    "served": ("common.js", "timeline.js", "served.js", "controls.js", "results.js"),
    "evaluation": ("common.js", "evaluation.js"),
}


def render(kind: str, title: str, data: object) -> str:
    script = "\n".join(map(_asset, ("vendor/uPlot.iife.min.js", *_SCRIPTS[kind])))
    return Template(_asset("page.html")).substitute(
        title=html.escape(title),
        style=_asset("vendor/uPlot.min.css") + _asset("style.css"),
        # With no "<" left, nothing in the data can end its element.
        data=msgspec.json.encode(data).decode().replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def data_url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")
