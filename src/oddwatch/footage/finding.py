"""From a request for footage to its cameras."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from oddwatch.errors import FootageError
from oddwatch.footage.camera import Camera
from oddwatch.footage.discover import Candidate, Unreadable, discover, probe_candidate
from oddwatch.footage.grouping import Known, group
from oddwatch.footage.selection import Footage, parse_moment, select
from oddwatch.footage.starts import dated, starting_at, with_repeated_hours
from oddwatch.footage.wallclock import Clock
from oddwatch.parallel.workers import Tick, Workers
from oddwatch.paths import as_text, is_remote
from oddwatch.progress import OnProgress, Progress
from oddwatch.video.bytestream import is_header
from oddwatch.video.hardware import hardware_decoder
from oddwatch.video.recording import Recording

_SURVEY_S_PER_FILE = 0.01


@dataclass(frozen=True)
class Surveyed:
    request: Footage
    clock: Clock
    recordings: list[Recording]
    unreadable: list[Unreadable]
    passed_over: list[str]
    stamps: dict[str, str]  # by location, taken before the file was read


def survey(
    request: Footage,
    workers: Workers,
    on_progress: OnProgress,
    candidates: Sequence[Candidate] = (),
    recall: Callable[[Candidate, str], Recording | None] | None = None,
) -> Surveyed:
    """`recall` gives the survey of a file that has not changed since an earlier run."""
    clock = Clock.of(request.timezone)
    hardware_decoder()  # so that a wrong one is refused before any work
    candidates = candidates or discover(request.locations())
    if any(map(is_remote, request.locations())):
        workers.expect_downloads()
    waiting = list(candidates)
    recordings, unreadable, passed_over = [], [], []
    stamps: dict[str, str] = {}
    while waiting:
        stamps |= {candidate.location: candidate.stamp(request.fps) for candidate in waiting}
        outcomes: dict[Candidate, Recording | Unreadable | None] = {
            candidate: recall(candidate, stamps[candidate.location]) if recall else None
            for candidate in waiting
        }
        fresh, waiting = [candidate for candidate in waiting if not outcomes[candidate]], []
        tasks = ((request.fps, candidate) for candidate in fresh)
        probed = workers.map(_probe, tasks, cost_s=len(fresh) * _SURVEY_S_PER_FILE)
        for done, (candidate, outcome) in enumerate(zip(fresh, probed, strict=True), 1):
            on_progress(Progress("Finding footage", done, len(fresh), "files"))
            outcomes[candidate] = outcome
        for candidate, outcome in outcomes.items():
            if isinstance(outcome, Recording):
                recordings.append(outcome)
                tracks = range(2, outcome.track_count + 1) if candidate.track is None else ()
                further = (replace(candidate, track=track) for track in tracks)
                waiting += [other for other in further if other.location not in stamps]
            elif outcome:
                unreadable.append(outcome)
            else:
                passed_over.append(candidate.source)
    if not recordings and unreadable:
        others = f" {len(unreadable) - 1} more cannot be read either." if unreadable[1:] else ""
        raise FootageError(unreadable[0].reason + others)
    if not recordings and is_header(candidates[0].path):
        raise FootageError(
            f"{candidates[0].source} is only the header of MP4 fragments. "
            "Name the folder that holds them."
        )
    if not recordings:
        raise FootageError(
            f"{as_text(candidates[0].path.parent)} holds no video files or numbered frames."
        )
    return Surveyed(request, clock, recordings, unreadable, passed_over, stamps)


def arrange(surveyed: Surveyed, known: Known | None = None) -> list[Camera]:
    request, clock = surveyed.request, surveyed.clock
    recordings = dated(surveyed.recordings, request, clock)
    is_one_file = (
        len(request.locations()) == 1 == len({recording.path for recording in surveyed.recordings})
    )
    is_one_file &= request.locations()[0] not in recordings[0].path.parents
    cameras = group(recordings, request.group_by, known or Known(), is_one_file=is_one_file)
    cameras = [with_repeated_hours(camera, clock) for camera in cameras]
    if request.start_time is not None:
        start_s = clock.epoch_s(parse_moment(request.start_time))
        cameras = [starting_at(camera, start_s) for camera in cameras]
    everything = [recording for camera in cameras for recording in camera.recordings]
    chosen = iter(select(everything, request.start, request.end, clock))
    cameras = [Camera(c.name, tuple(next(chosen) for _ in c.recordings)) for c in cameras]
    return [camera for camera in cameras if camera.wanted_s]


def _probe(fps: float | None, candidate: Candidate, tick: Tick) -> Recording | Unreadable | None:
    return probe_candidate(candidate, fps)
