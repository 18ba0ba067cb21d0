"""The routes under /api. docs/http.md describes them, and /openapi.json lists them."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request, Response

from oddwatch.export.overview import event_item, overview
from oddwatch.model.zones import Polygon, Zones
from oddwatch.store import alerts, events
from oddwatch.store.cameras import camera_names, decisions_of, given_for, own_zones, page_settings
from oddwatch.store.database import Store, open_store
from oddwatch.store.gaps import find_gaps
from oddwatch.store.overview import camera_summaries
from oddwatch.store.rebuild import preview
from oddwatch.store.timeline import timeline
from oddwatch.video.frames import Span
from oddwatch.web import reviewing

MAX_PAGE = 1000

router = APIRouter(prefix="/api")


def _store(request: Request) -> Iterator[Store]:
    with open_store(request.app.state.folder) as store:
        yield store


OpenStore = Annotated[Store, Depends(_store)]


def _camera(camera: str, store: OpenStore) -> str:
    if camera not in camera_names(store):
        raise HTTPException(404, "There is no such camera.")
    return camera


def _event(event_id: str, store: OpenStore) -> events.Listed:
    if listed := events.get(store, event_id):
        return listed
    raise HTTPException(404, "There is no such event.")


Camera = Annotated[str, Depends(_camera)]
KnownEvent = Annotated[events.Listed, Depends(_event)]
Seconds = Annotated[float, Query(ge=-1e12, le=1e12)]


@router.get("/overview")
def get_overview(store: OpenStore, pictures: bool = True) -> Response:
    """Each camera's summary, and the gaps."""
    gaps = find_gaps(store)
    return as_json(overview(store, camera_summaries(store, gaps), gaps, pictures=pictures))


@router.get("/events")
def list_events(
    request: Request,
    store: OpenStore,
    where: Annotated[events.Filter, Depends()],
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**12)] = 0,
) -> Response:
    """One page of events, strangest first unless `order` says otherwise."""
    items = [
        _item(request, listed) for listed in events.find(store, where, limit=limit, offset=offset)
    ]
    total = events.count(store, where)
    return as_json(
        {
            "events": items,
            "total": total,
            "next_offset": offset + limit if offset + limit < total else None,
        }
    )


@router.get("/events/{event_id}")
def get_event(request: Request, store: OpenStore, listed: KnownEvent) -> Response:
    """One event, with its box over time and what became of its alerts."""
    more = {"track": listed.event.track, "alerts": alerts.of_event(store, listed.event.id)}
    return as_json(_item(request, listed) | more)


@router.put("/events/{event_id}/verdict")
def put_verdict(
    request: Request,
    store: OpenStore,
    listed: KnownEvent,
    verdict: Annotated[Literal["normal", "real"] | None, Body(embed=True)] = None,
) -> Response:
    """Mark an event normal or real, or undo that with null."""
    reviewing.set_verdict(request.app.state.folder, store, listed.event, verdict)
    return as_json(_item(request, events.get(store, listed.event.id) or listed))


@router.get("/timeline")
def get_timeline(
    store: OpenStore,
    camera: Camera,
    from_s: Seconds = 0,
    to_s: Seconds = 1e12,
    buckets: Annotated[int, Query(ge=1, le=20_000)] = 1000,
) -> Response:
    """The highest score in each of about `buckets` stretches."""
    return as_json(timeline(store, camera, from_s, to_s, buckets))


@router.get("/what-if")
def what_if(
    store: OpenStore,
    camera: Camera,
    sensitivity: Annotated[float, Query(ge=0.01, le=100)],
    from_s: Seconds = 0,
    to_s: Seconds = 1e12,
) -> Response:
    """The events that there would be at another sensitivity."""
    decisions = replace(decisions_of(store, camera), sensitivity=sensitivity)
    numbers = count()
    found = zip(preview(store, camera, decisions, Span(from_s, to_s)), numbers, strict=False)
    best = heapq.nlargest(MAX_PAGE, found, key=lambda pair: pair[0].event.peak_score)
    return as_json({"events": [event_item(listed) for listed, _ in best], "total": next(numbers)})


@router.put("/sensitivity")
def put_sensitivity(
    request: Request,
    store: OpenStore,
    camera: Camera,
    sensitivity: Annotated[float, Body(embed=True)],
) -> Response:
    reviewing.set_sensitivity(request.app.state.folder, store, camera, sensitivity)
    return as_json({"sensitivity": sensitivity})


@router.get("/zones")
def get_zones(store: OpenStore, camera: Camera) -> Response:
    """Those that can be changed here, and as `fixed`, those of the options or configuration."""
    fixed, zones = given_for(store, camera).zones, page_settings(store, camera).zones
    if zones is None:
        zones = own_zones(store, camera) if fixed is None else Zones()
    fixed = fixed or Zones()
    return as_json(
        {
            "ignore": zones.ignore,
            "watch": zones.watch,
            "fixed": {"ignore": fixed.ignore, "watch": fixed.watch},
        }
    )


@router.put("/zones")
def put_zones(
    request: Request,
    store: OpenStore,
    camera: Camera,
    ignore: Annotated[tuple[Polygon, ...], Body()] = (),
    watch: Annotated[tuple[Polygon, ...], Body()] = (),
) -> Response:
    """Replace the camera's polygons, for stored results too."""
    reviewing.set_zones(request.app.state.folder, store, camera, Zones(ignore, watch))
    return as_json({"ignore": ignore, "watch": watch})


@router.post("/relearn")
def post_relearn(store: OpenStore, camera: Camera) -> Response:
    """Set the model aside and learn afresh, as after moving the camera on purpose."""
    reviewing.relearn(store, camera)
    return as_json({"camera": camera})


@router.delete("/relearn")
def delete_relearn(store: OpenStore, camera: Camera) -> Response:
    """Go back to the model, zones and examples from before the latest relearning."""
    reviewing.undo_relearn(store, camera)
    return as_json({"camera": camera})


@router.get("/gaps")
def get_gaps(store: OpenStore) -> Response:
    """Every stretch that was not analysed, of which the overview has the first 200."""
    return as_json({"gaps": find_gaps(store)})


@router.get("/status")
def get_status(request: Request) -> Response:
    """The state and frame counts of each live camera, and what is wrong beyond them."""
    live = request.app.state.live
    return as_json(
        {
            "cameras": [camera.status() for camera in list(live.cameras.values())],
            "problems": live.problems(),
        }
    )


@router.get("/picture")
def get_picture(request: Request, camera: Camera, heat: bool = False) -> Response:
    """A live camera's latest picture, as JPEG."""
    live = request.app.state.live.cameras.get(camera)
    if jpeg := live and live.picture(heat=heat):
        return Response(jpeg, media_type="image/jpeg")
    raise HTTPException(404, "This camera has no live picture.")


def _item(request: Request, listed: events.Listed) -> dict[str, Any]:
    item = event_item(listed)
    if item["clip"] and not (request.app.state.folder / item["clip"]).exists():
        item["clip"] = None  # not cut yet
    return item


def as_json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")
