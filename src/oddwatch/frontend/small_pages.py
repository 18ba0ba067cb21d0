"""Pages that need no script: signing in, and the one event that an alert's link opens."""

from html import escape
from urllib.parse import quote

from oddwatch.events.event import UNUSUAL, Event
from oddwatch.frontend.page import asset
from oddwatch.wording import format_length

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline';
 img-src data:; media-src 'self'; form-action 'self'">
<link rel="icon" href="data:,">{head}<title>{title}</title><style>{style}</style>
<main class="small"><div class="brand">oddwatch</div><h1>{title}</h1>{body}</main></html>"""
_RELOAD = '<meta http-equiv="refresh" content="4">'


def sign_in_page(*, was_wrong: bool) -> str:
    return _page(
        "Sign in",
        '<p class="warn" role="alert">That is not the token.</p>'
        * was_wrong
        + '<form method="post" action="sign-in" class="row"><label>Token '
        '<input name="token" type="password" autocomplete="current-password" autofocus required>'
        "</label><button>Sign in</button></form>",
    )


def event_page(
    event: Event,
    key: str,
    picture: str | None,
    *,
    has_clip: bool,
    is_ongoing: bool,
    is_coming: bool,
) -> str:
    """`is_coming` is whether a clip is on its way."""
    name, signed = escape(event.id), f"key={quote(key, safe='')}"
    parts = [f'<p class="headline">{escape(event.reason)}</p>']
    length = (
        "still going on" if is_ongoing else f"lasted {format_length(event.end_s - event.start_s)}"
    )
    parts.append(f'<p class="soft">{event.when}, {length}</p>')
    if has_clip:
        source = f'src="{name}?{signed}&amp;video=1" poster="{picture or ""}"'
        parts.append(f"<video {source} controls autoplay muted playsinline></video>")
    elif picture:
        parts.append(f'<img alt="" src="{picture}">')
    if is_coming:
        parts.append('<p class="soft">The clip will play here once it is ready.</p>')

    answers = (
        {"normal": "This is normal", "real": "Real"} if event.kind == UNUSUAL else {"real": "Real"}
    )
    parts.append('<form method="post" class="row">')
    if event.verdict:
        parts.append(f"<b>Marked {escape(event.verdict)}</b>")
        answers = {"none": "Undo"}
    parts += [
        f'<button formaction="{name}/verdict?{signed}&amp;verdict={verdict}">{words}</button>'
        for verdict, words in answers.items()
    ]
    return _page(event.camera, "\n".join([*parts, "</form>"]), _RELOAD * is_coming)


def _page(title: str, body: str, head: str = "") -> str:
    return _PAGE.format(title=escape(title), body=body, head=head, style=asset("style.css"))
