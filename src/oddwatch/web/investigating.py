"""The routes that answer questions: searches, and the footage at any moment."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi import Path as PathParameter

from oddwatch.export.clips import CLIP_RATE_HZ, to_mp4
from oddwatch.search.find import answer
from oddwatch.search.query import Query as Question
from oddwatch.store.alterations import picture_of
from oddwatch.store.database import Store
from oddwatch.store.recordings import Placed, recording_at, recording_at_hand
from oddwatch.video import reader
from oddwatch.video.frames import Span
from oddwatch.video.recording import Recording
from oddwatch.video.stills import display_spec, to_jpeg
from oddwatch.web.api import MAX_PAGE, Camera, OpenStore, Seconds, as_json

_PLAYED_S = 15.0
router = APIRouter(prefix="/api")


@router.get("/find")
def get_matches(
    store: OpenStore,
    area: str | None = None,
    line: str | None = None,
    changed: str | None = None,
    like: str | None = None,
    what: str | None = None,
    camera: str | None = None,
    start: Annotated[str | None, Query(alias="from")] = None,
    end: Annotated[str | None, Query(alias="to")] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
) -> Response:
    """As `oddwatch find --json`."""
    question = Question(
        area=area, line=line, changed=changed, like=like, what=what,
        camera=camera, start=start, end=end, limit=limit,
    )  # fmt: skip
    return as_json(answer(store, question, "api/changes/{}/{}".format))


@router.get("/changes/{number}/{when}")
def get_change(
    store: OpenStore,
    number: Annotated[int, PathParameter(ge=0, lt=1 << 63)],
    when: Literal["before", "after"],
) -> Response:
    """A picture of a place that changed."""
    if jpeg := picture_of(store, number, when):
        return Response(jpeg, media_type="image/jpeg")
    raise HTTPException(404, "There is no such change.")


@router.get("/moment")
def get_moment(store: OpenStore, camera: Camera, axis_s: Seconds) -> Response:
    """The file and offset at that point of the timeline; in a pause, those of the next footage."""
    recording_id, placed, offset_s = _place(store, camera, axis_s)
    until_s = min(offset_s + _PLAYED_S, placed.duration_s)
    return as_json(
        {
            "source": placed.source,
            "offset_s": offset_s,
            "axis_s": placed.axis_s + offset_s,
            "next_axis_s": placed.axis_s + until_s + 1e-3,
            "has_footage": recording_at_hand(store, recording_id) is not None,
        }
    )


@router.get("/still")
def get_still(store: OpenStore, camera: Camera, axis_s: Seconds) -> Response:
    """What the camera saw then, as JPEG."""
    recording, offset_s = _footage(store, camera, axis_s)
    spec = display_spec(recording.aspect)
    for _, pixels in reader.pictures(recording, spec, Span(offset_s, offset_s + _PLAYED_S)):
        return Response(to_jpeg(pixels), media_type="image/jpeg")
    raise HTTPException(404, "The footage has no picture there.")


@router.get("/footage")
def get_footage(store: OpenStore, camera: Camera, axis_s: Seconds) -> Response:
    """Up to 15 s from then on, as MP4."""
    recording, offset_s = _footage(store, camera, axis_s)
    spec = display_spec(recording.aspect, rate_hz=CLIP_RATE_HZ)
    frames = reader.pictures(recording, spec, Span(offset_s, offset_s + _PLAYED_S))
    if video := to_mp4((pixels, frame.time_s) for frame, pixels in frames):
        return Response(video, media_type="video/mp4")
    raise HTTPException(404, "The footage has no picture there.")


def _place(store: Store, camera: str, axis_s: float) -> tuple[int, Placed, float]:
    if (found := recording_at(store, camera, axis_s)) is None:
        raise HTTPException(404, "The footage has ended by then.")
    recording_id, placed = found
    return (
        recording_id,
        placed,
        round(max(min(axis_s - placed.axis_s, placed.duration_s - 0.2), 0), 3),
    )


def _footage(store: Store, camera: str, axis_s: float) -> tuple[Recording, float]:
    recording_id, placed, offset_s = _place(store, camera, axis_s)
    if recording := recording_at_hand(store, recording_id):
        return recording, offset_s
    raise HTTPException(404, f"{placed.source} is no longer where it was scanned.")
