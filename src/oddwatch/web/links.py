"""Where an alert's link leads. Its key opens these two routes, for that one event."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from oddwatch.frontend.page import data_url
from oddwatch.frontend.small_pages import event_page
from oddwatch.web import reviewing
from oddwatch.web.api import KnownEvent, OpenStore

_CUTTING_TAKES_S = 60.0
router = APIRouter(prefix="/clip")


@router.get("/{event_id}")
def get_clip(request: Request, listed: KnownEvent, key: str = "", video: bool = False) -> Response:
    """For a browser, the event's page. For a program, its MP4: 202 until that is ready."""
    folder, event = request.app.state.folder, listed.event
    clip = media_file(folder / "clips", (event.clip or "").removeprefix("clips/"))
    is_browser = "text/html" in request.headers.get("accept", "") and not video
    if clip and not is_browser:
        return FileResponse(clip, headers={"Vary": "Accept"})
    is_recent = time.time() - listed.origin_s - event.end_s < _CUTTING_TAKES_S
    is_coming = bool(event.clip and not clip and (listed.is_ongoing or is_recent))
    picture = media_file(folder / "clips", (event.thumbnail or "").removeprefix("clips/"))
    page = event_page(
        event, key, data_url(picture.read_bytes()) if picture else None,
        has_clip=bool(clip), is_ongoing=listed.is_ongoing, is_coming=is_coming,
    )  # fmt: skip
    status = 200 if is_browser or not event.clip else 202 if is_coming else 404
    return HTMLResponse(page, status, {"Vary": "Accept"})


@router.post("/{event_id}/verdict", include_in_schema=False)
def post_verdict(
    request: Request, store: OpenStore, listed: KnownEvent,
    verdict: Literal["normal", "real", "none"], key: str = "",
) -> Response:  # fmt: skip
    said = None if verdict == "none" else verdict
    reviewing.set_verdict(request.app.state.folder, store, listed.event, said)
    return RedirectResponse(f"../{listed.event.id}?key={quote(key, safe='')}", 303)


def media_file(root: Path, name: str) -> Path | None:
    """Nothing outside `root`, even by a link."""
    with suppress(OSError, ValueError):
        path = (root / name).resolve()
        if path.is_relative_to(root.parent.resolve() / root.name) and path.is_file():
            return path
    return None
