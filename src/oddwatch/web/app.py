"""The web application: the guard in front, the page, media, health and metrics."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST

from oddwatch import __version__
from oddwatch.errors import OddwatchError, UsageError
from oddwatch.frontend.page import data_url, render
from oddwatch.web import api, investigating
from oddwatch.web.access import COOKIE, Access
from oddwatch.web.live_view import DISK, Live
from oddwatch.web.metrics import Metrics

MAX_BODY_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}
_CUTTING_TAKES_S = 60.0
_PICTURE_PAGE = """<!doctype html><meta name="viewport" content="width=device-width">
<title>oddwatch</title><body style="font-family: sans-serif">{}<img width="100%" alt="" src="{}">"""
_COMING = '<meta http-equiv="refresh" content="3"><p>The clip will play here once it is ready.</p>'
_NO_CLIP = "<p>This event has no clip.</p>"


def create_app(folder: Path, access: Access, live: Live) -> FastAPI:
    # FastAPI's documentation pages load from a CDN, so only the description itself is served.
    app = FastAPI(title="oddwatch", version=__version__, docs_url=None, redoc_url=None)
    app.state.folder, app.state.live = folder, live
    app.include_router(api.router)
    app.include_router(investigating.router)
    page = render("served", "oddwatch", {})

    @app.middleware("http")
    async def guard(
        request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        length = request.headers.get("content-length", "0")
        if not access.is_ours(request):
            response = _refusal(403, "This Host or Origin is not ours.")
        elif not access.admits(request):
            response = _refusal(
                401, "A token is needed: open /?token=..., or send Authorization: Bearer."
            )
        elif int(length) > MAX_BODY_BYTES or "transfer-encoding" in request.headers:
            response = _refusal(413, "A request's body needs a stated length of at most 1 MB.")
        else:
            response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(OddwatchError)
    def explain(request: Request, error: OddwatchError) -> Response:
        return _refusal(422 if isinstance(error, UsageError) else 409, str(error))

    @app.get("/", include_in_schema=False)
    def get_page(token: str | None = None) -> Response:
        if token is None:
            return HTMLResponse(page)
        response = RedirectResponse("./", 303)  # so that the token leaves the address bar
        is_https = access.url.startswith("https:")
        response.set_cookie(
            COOKIE, access.sign(" session"), max_age=90 * 86400, httponly=True, secure=is_https
        )
        return response

    @app.get("/healthz")
    def get_health(store: api.OpenStore) -> Response:
        """503 if results cannot be saved. A lost camera or a failing channel is only listed."""
        problems = live.problems()
        states = {name: camera.status().state for name, camera in live.cameras.items()}
        health = {
            "status": "degraded" if problems else "ok",
            "problems": problems,
            "cameras": states,
        }
        return JSONResponse(health, 503 if DISK in problems else 200)

    @app.get("/metrics")
    def get_metrics(store: api.OpenStore) -> Response:
        return Response(Metrics(store, live.cameras).text(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/clip/{event_id}")
    def get_clip(listed: api.KnownEvent) -> Response:
        """Where an alert's link leads: the clip, or its picture until the clip is ready."""
        event = listed.event
        if event.clip and not (folder / event.clip).exists():
            ended_s = listed.axis_s + event.end_s - event.start_s
            is_coming = listed.is_ongoing or time.time() - ended_s < _CUTTING_TAKES_S
            picture = folder / str(event.thumbnail)
            shown = data_url(picture.read_bytes() if picture.exists() else b"")
            return HTMLResponse(
                _PICTURE_PAGE.format(_COMING if is_coming else _NO_CLIP, shown),
                202 if is_coming else 404,
            )
        return _file(folder / "clips", str(event.clip).removeprefix("clips/"))

    @app.get("/clips/{name:path}", include_in_schema=False)
    def get_media(name: str) -> Response:
        return _file(folder / "clips", name)

    @app.get("/evidence/{name:path}", include_in_schema=False)
    def get_evidence(name: str) -> Response:
        return _file(folder / "evidence", name)

    return app


def _file(root: Path, name: str) -> Response:
    with suppress(OSError, ValueError):
        path = (root / name).resolve()
        if path.is_relative_to(root.parent.resolve() / root.name) and path.is_file():
            return FileResponse(path)
    raise HTTPException(404, "There is no such file.")


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
