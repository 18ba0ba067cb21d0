"""From a request for footage to its cameras."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from oddwatch.errors import FootageError
from oddwatch.footage.cameras import group, own_name
from oddwatch.footage.discover import Candidate, Unreadable, discover, examine
from oddwatch.footage.recording import Camera, Recording
from oddwatch.footage.request import Footage
from oddwatch.footage.selection import parse_moment, select
from oddwatch.footage.wallclock import Clock
from oddwatch.paths import as_text
from oddwatch.progress import OnProgress, Progress
from oddwatch.video.clip import Clip
from oddwatch.work.workers import Tick, Workers

_SURVEY_S_PER_FILE = 0.01


@dataclass(frozen=True)
class Surveyed:
    request: Footage
    clock: Clock
    clips: list[Clip]
    unreadable: list[Unreadable]
    passed_over: list[str]
    stamps: dict[str, str]  # by location, taken before the file was read


def survey(
    request: Footage,
    workers: Workers,
    on_progress: OnProgress,
    candidates: Sequence[Candidate] = (),
    recall: Callable[[Candidate, str], Clip | None] | None = None,
) -> Surveyed:
    """`recall` gives the survey of a file that has not changed since an earlier run."""
    clock = Clock.of(request.timezone, request.name_format)
    candidates = candidates or discover(request.locations())
    stamps = {candidate.location: candidate.stamp(request.fps) for candidate in candidates}
    clips, fresh = [], []
    for candidate in candidates:
        clip = recall(candidate, stamps[candidate.location]) if recall else None
        clips += [clip] if clip else []
        fresh += [] if clip else [candidate]
    unreadable, passed_over = [], []
    tasks = ((request.fps, candidate) for candidate in fresh)
    outcomes = workers.map(_examine, tasks, cost_s=len(fresh) * _SURVEY_S_PER_FILE)
    for done, (candidate, outcome) in enumerate(zip(fresh, outcomes, strict=True), 1):
        on_progress(Progress("Finding footage", done, len(fresh), "files"))
        if isinstance(outcome, Clip):
            clips.append(outcome)
        elif outcome:
            unreadable.append(outcome)
        else:
            passed_over.append(as_text(candidate.path))
    if not clips and unreadable:
        others = f" {len(unreadable) - 1} more cannot be read either." if unreadable[1:] else ""
        raise FootageError(unreadable[0].reason + others)
    if not clips:
        raise FootageError(
            f"{as_text(candidates[0].path.parent)} holds no video files or numbered frames."
        )
    return Surveyed(request, clock, clips, unreadable, passed_over, stamps)


def arrange(surveyed: Surveyed, known: Sequence[Camera] = ()) -> list[Camera]:
    request, clock = surveyed.request, surveyed.clock
    recordings = [Recording(clip, clock.start_of(clip)) for clip in surveyed.clips]
    cameras = group(recordings, request.group_by, known)
    if (
        request.locations() == [recordings[0].clip.path]
        and not known
        and request.group_by == "auto"
    ):
        cameras = [Camera(own_name(recordings[0]) or cameras[0].name, cameras[0].recordings)]
    if request.start_time is not None:
        start_s = clock.epoch_s(parse_moment(request.start_time))
        cameras = [_starting_at(camera, start_s) for camera in cameras]
    everything = [recording for camera in cameras for recording in camera.recordings]
    chosen = iter(select(everything, request.start, request.end, clock))
    cameras = [Camera(c.name, tuple(next(chosen) for _ in c.recordings)) for c in cameras]
    return [camera for camera in cameras if camera.wanted_s]


def _examine(fps: float | None, candidate: Candidate, tick: Tick) -> Clip | Unreadable | None:
    return examine(candidate, fps)


def _starting_at(camera: Camera, start_s: float) -> Camera:
    """Files keep their distance from each other if they have clocks; if not, they follow on."""
    first_s, recordings = camera.recordings[0].clock_s, []
    next_s = start_s
    for recording in camera.recordings:
        if first_s is not None and recording.clock_s not in (None, first_s):
            next_s = start_s + (recording.clock_s or 0.0) - first_s
        recordings.append(replace(recording, clock_s=next_s))
        next_s += recording.clip.duration_s
    return Camera(camera.name, tuple(recordings))
