"""The web application: the guard in front, the page, media, health and metrics."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import parse_qs

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST

from oddwatch import __version__
from oddwatch.errors import OddwatchError, UsageError
from oddwatch.frontend.page import render
from oddwatch.frontend.small_pages import sign_in_page
from oddwatch.web import api, investigating, links
from oddwatch.web.access import COOKIE, Access
from oddwatch.web.live_view import DISK, Live
from oddwatch.web.metrics import Metrics

MAX_BODY_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with none at all, a form's Origin would be null
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def create_app(folder: Path, current_access: Callable[[], Access], live: Live) -> FastAPI:
    # FastAPI's documentation pages load from a CDN, so only the description itself is served.
    app = FastAPI(title="oddwatch", version=__version__, docs_url=None, redoc_url=None)
    app.state.folder, app.state.live = folder, live
    app.include_router(api.router)
    app.include_router(investigating.router)
    app.include_router(links.router)
    page = render("served", "oddwatch", {})

    @app.middleware("http")
    async def guard(
        request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        length, access = request.headers.get("content-length", "0"), current_access()
        path = request.scope["path"]
        if not access.is_ours(request):
            response: Response = _refusal(403, "This Host or Origin is not ours.")
        elif path == "/" and not access.admits(request):
            response = HTMLResponse(sign_in_page(was_wrong="token" in request.query_params), 401)
        elif path != "/sign-in" and not access.admits(request):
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
        return HTMLResponse(page) if token is None else _signed_in(current_access())

    @app.post("/sign-in", include_in_schema=False)
    async def sign_in(request: Request) -> Response:
        form, access = parse_qs((await request.body()).decode(errors="replace")), current_access()
        if access.is_token(form.get("token", [""])[0]):
            return _signed_in(access)
        return HTMLResponse(sign_in_page(was_wrong=True), 401)

    @app.get("/healthz")
    def get_health(store: api.OpenStore) -> Response:
        """503 if results cannot be saved. A lost camera or a failing channel is only listed."""
        problems = live.problems()
        states = {name: camera.status().state for name, camera in list(live.cameras.items())}
        health = {
            "status": "degraded" if problems else "ok",
            "problems": problems,
            "cameras": states,
        }
        return JSONResponse(health, 503 if DISK in problems else 200)

    @app.get("/metrics")
    def get_metrics(store: api.OpenStore) -> Response:
        return Response(Metrics(store, live.cameras).text(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/clips/{name:path}", include_in_schema=False)
    def get_media(name: str) -> Response:
        return _file(folder / "clips", name)

    @app.get("/evidence/{name:path}", include_in_schema=False)
    def get_evidence(name: str) -> Response:
        return _file(folder / "evidence", name)

    return app


def _file(root: Path, name: str) -> Response:
    if path := links.media_file(root, name):
        return FileResponse(path)
    raise HTTPException(404, "There is no such file.")


def _signed_in(access: Access) -> Response:
    response = RedirectResponse("./", 303)  # so that the token leaves the address bar
    is_https = access.url.startswith("https:")
    response.set_cookie(
        COOKIE, access.sign(" session"), max_age=90 * 86400, httponly=True, secure=is_https
    )
    return response


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
