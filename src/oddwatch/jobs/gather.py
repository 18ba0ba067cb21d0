"""From a request for footage to its cameras."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from oddwatch.errors import FootageError
from oddwatch.footage.cameras import Known, group
from oddwatch.footage.discover import Candidate, Unreadable, discover, examine
from oddwatch.footage.recording import Camera
from oddwatch.footage.request import Footage
from oddwatch.footage.selection import parse_moment, select
from oddwatch.footage.starts import dated, starting_at, with_repeated_hours
from oddwatch.footage.wallclock import Clock
from oddwatch.paths import as_text
from oddwatch.progress import OnProgress, Progress
from oddwatch.video.clip import Clip
from oddwatch.video.fragments import is_header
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
    clock = Clock.of(request.timezone)
    candidates = candidates or discover(request.locations())
    waiting = list(candidates)
    clips, unreadable, passed_over = [], [], []
    stamps: dict[str, str] = {}
    while waiting:
        stamps |= {candidate.location: candidate.stamp(request.fps) for candidate in waiting}
        outcomes: dict[Candidate, Clip | Unreadable | None] = {
            candidate: recall(candidate, stamps[candidate.location]) if recall else None
            for candidate in waiting
        }
        fresh, waiting = [candidate for candidate in waiting if not outcomes[candidate]], []
        tasks = ((request.fps, candidate) for candidate in fresh)
        examined = workers.map(_examine, tasks, cost_s=len(fresh) * _SURVEY_S_PER_FILE)
        for done, (candidate, outcome) in enumerate(zip(fresh, examined, strict=True), 1):
            on_progress(Progress("Finding footage", done, len(fresh), "files"))
            outcomes[candidate] = outcome
        for candidate, outcome in outcomes.items():
            if isinstance(outcome, Clip):
                clips.append(outcome)
                tracks = range(2, outcome.track_count + 1) if candidate.track is None else ()
                further = (replace(candidate, track=track) for track in tracks)
                waiting += [other for other in further if other.location not in stamps]
            elif outcome:
                unreadable.append(outcome)
            else:
                passed_over.append(candidate.source)
    if not clips and unreadable:
        others = f" {len(unreadable) - 1} more cannot be read either." if unreadable[1:] else ""
        raise FootageError(unreadable[0].reason + others)
    if not clips and is_header(candidates[0].path):
        raise FootageError(
            f"{candidates[0].source} is only the header of MP4 fragments. "
            "Name the folder that holds them."
        )
    if not clips:
        raise FootageError(
            f"{as_text(candidates[0].path.parent)} holds no video files or numbered frames."
        )
    return Surveyed(request, clock, clips, unreadable, passed_over, stamps)


def arrange(surveyed: Surveyed, known: Known | None = None) -> list[Camera]:
    request, clock = surveyed.request, surveyed.clock
    recordings = dated(surveyed.clips, request, clock)
    is_one_file = len(request.locations()) == 1 == len({clip.path for clip in surveyed.clips})
    is_one_file &= request.locations()[0] not in recordings[0].clip.path.parents
    cameras = group(recordings, request.group_by, known or Known(), is_one_file=is_one_file)
    cameras = [with_repeated_hours(camera, clock) for camera in cameras]
    if request.start_time is not None:
        start_s = clock.epoch_s(parse_moment(request.start_time))
        cameras = [starting_at(camera, start_s) for camera in cameras]
    everything = [recording for camera in cameras for recording in camera.recordings]
    chosen = iter(select(everything, request.start, request.end, clock))
    cameras = [Camera(c.name, tuple(next(chosen) for _ in c.recordings)) for c in cameras]
    return [camera for camera in cameras if camera.wanted_s]


def _examine(fps: float | None, candidate: Candidate, tick: Tick) -> Clip | Unreadable | None:
    return examine(candidate, fps)
