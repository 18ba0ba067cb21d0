"""One live camera's analysis. No threads or sockets: frames are pushed with their times."""

import logging
import shutil
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from oddwatch.analysis.monitor import Analyser
from oddwatch.arrays import Array, Box, Grid
from oddwatch.detectors import registry
from oddwatch.errors import cause_of
from oddwatch.events.event import UNUSUAL
from oddwatch.events.samples import ALARM_LEVEL, RELEASE_LEVEL, Condition
from oddwatch.features.boxes import covered, rounded
from oddwatch.live.adapting import LASTING_S, Adapter
from oddwatch.live.config import CameraConfig
from oddwatch.live.event_log import EventLog, PictureSource
from oddwatch.live.first_model import FirstModel
from oddwatch.live.learners import learner_for
from oddwatch.live.model_files import ModelFiles
from oddwatch.live.score_log import ScoreLog
from oddwatch.live.site import Site
from oddwatch.model.file import open_model
from oddwatch.model.model import Model, Origin
from oddwatch.model.settings import Given, effective, effective_sensitivity, effective_zones
from oddwatch.model.zones import Zones
from oddwatch.paths import slug
from oddwatch.store.cameras import page_settings, save_camera
from oddwatch.store.database import Store, clear_setting, setting
from oddwatch.store.folder import PRIVATE
from oddwatch.video.frames import Frame, FrameSpec
from oddwatch.video.stills import to_jpeg

_ASK_EVERY_S = 1.0

log = logging.getLogger(__name__)


@dataclass
class _Session:
    """One connection, once there is a model."""

    score_log: ScoreLog
    event_log: EventLog
    analyser: Analyser
    adapter: Adapter | None


class Watcher:
    def __init__(
        self, name: str, config: CameraConfig, given: Given, site: Site, store: Store
    ) -> None:
        self.name, self._config, self._site, self._store = name, config, site, store
        self._clock, self._given = site.clock, given
        self._model_files = ModelFiles(site.folder, name)
        self._learning = site.folder / PRIVATE / "learning" / slug(name)
        self._model: Model | None = None
        self._detector = registry.create(config.detector or registry.DEFAULT)
        self._is_open, self._is_saved = False, True
        self._page = page_settings(store, name)
        self._first_model: FirstModel | None = None
        self._finishing: Future[Model] | None = None
        self._request: str | None = None  # the page's latest, which the store may still show
        self._session: _Session | None = None
        self._asked_s, self._time_s = 0.0, 0.0
        self.score, self.condition = 0.0, Condition.FINE
        self.heat: Grid | None = None
        self.is_alarmed = False
        self._announce()

    def open_model(self) -> None:
        if not self._is_open:
            config = self._config
            given = open_model(config.model, config.detector) if config.model else None
            self._model = self._model_files.open(
                self._store, self._site.writer, given, config.detector
            )
            self._detector, self._is_open = (
                self._model.detector if self._model else self._detector,
                True,
            )
            self._announce()

    @property
    def learning_left_s(self) -> float | None:
        if self._model:
            return None
        if self._finishing:
            return 0.0
        return self._first_model.left_s if self._first_model else self._site.learn_s

    def connect(
        self, clock_s: float, width: int, height: int, pictures: PictureSource
    ) -> FrameSpec:
        """Begin a connection whose times count from `clock_s`. Returns the frames to push."""
        self.disconnect()
        self.open_model()
        self._follow_page()
        if self._model:
            self._model.check_shape(self.name, width / height)
        self._clock_s, self._size, self._pictures = clock_s, (width, height), pictures
        self._spec = (
            self._model.frame_spec if self._model else self._detector.frame_spec(width / height)
        )
        self._asked_s = -_ASK_EVERY_S
        return self._spec

    def push(self, frame: Frame) -> None:
        self._time_s = frame.time_s
        if frame.time_s - self._asked_s >= _ASK_EVERY_S:
            self._asked_s = frame.time_s
            self._hour = self._clock.at(self._clock_s + frame.time_s).hour
            self._follow_page()
        if self._model:
            self._session = self._session or self._begin()
            self._analyse(self._session, frame)
        elif frame.pixels is not None:
            self._learn(frame)

    def disconnect(self) -> None:
        session, self._session, self.is_alarmed = self._session, None, False
        if first_model := self._first_model:
            self._first_model = None
            first_model.close()
        if session:
            session.score_log.flush(session.analyser.paths)
            session.event_log.follow([], session.analyser.events.finish(), self._time_s)
            if session.adapter:
                session.adapter.interrupt()
                self._adapt(session.adapter)

    def _learn(self, frame: Frame) -> None:
        if self._finishing:
            return self._adopt(self._finishing)
        if self._first_model is None:
            needed_s, zones = (
                self._site.learn_s,
                effective_zones(Zones(), self._given, self._page),
            )
            self._first_model = FirstModel(
                self._learning, self._detector, self._spec, needed_s, zones
            )
            self._announce(self._picture())
        first_model = self._first_model
        first_model.push(frame, self._hour)
        if first_model.left_s <= 0:
            origin = Origin(*self._size, 0.0, 1, (self.name,), self._picture())
            self._finishing = self._site.background.submit(first_model.finish, origin)
            self._first_model = None
        return None

    def _adopt(self, finishing: Future[Model]) -> None:
        if finishing.done():
            self._finishing = None
            self._keep(finishing.result().revised(zones=Zones()))
            shutil.rmtree(self._learning, ignore_errors=True)
            self._announce()
            log.info("%s has learned enough, and now alerts.", self.name)

    def _begin(self) -> _Session:
        model, detector = self._tuned(), self._detector
        adapter, adapting_cues = None, None
        if self._config.adapt and (learner := learner_for(detector)):
            adapter, adapting_cues = Adapter(detector, learner), detector.cues
        score_log = ScoreLog(self._site, self.name, self._clock_s, model.reasons)
        return _Session(
            score_log,
            EventLog(self._site, score_log, self._pictures, adapting_cues),
            Analyser(model, score_log.location),
            adapter,
        )

    def _analyse(self, session: _Session, frame: Frame) -> None:
        reading = session.analyser.push(frame, self._hour)
        observed, sample = session.analyser.observed, session.analyser.sample
        session.event_log.follow(reading.ongoing, reading.ended, frame.time_s)
        session.score_log.add(sample, session.analyser.paths)
        self.score, self.heat, self.condition = reading.score, reading.heat, sample.condition
        unusual = [event for event in reading.ongoing if event.kind == UNUSUAL]
        fresh = [event for event in unusual if frame.time_s - event.start_s < LASTING_S]
        self.is_alarmed = bool(fresh or (unusual and reading.score >= RELEASE_LEVEL))
        if (adapter := session.adapter) and observed and not observed.repeated:
            lasting = [event.track[-1][1] for event in unusual if event not in fresh]
            cues = _unusual_cues(session.analyser.decided.regions, lasting)
            is_anomalous = bool(fresh or cues)
            if observed.restarted:
                adapter.interrupt()
            if observed.observation:
                adapter.push(
                    observed.observation, observed.metered, sample, cues if is_anomalous else None
                )
            if adapter.is_due and not is_anomalous and sample.condition < Condition.COVERED:
                before = self._model
                self._adapt(adapter)
                if self._model is not before:
                    session.analyser.use(self._tuned())

    def _adapt(self, adapter: Adapter) -> None:
        if self._model and (updated := adapter.update(self._model)) is not self._model:
            self._keep(updated)

    def _keep(self, model: Model) -> None:
        self._model, was_saved = model, self._is_saved
        try:
            self._model_files.save(model, self._clock.at(self._clock_s + self._time_s).date())
            self._is_saved = True
        except OSError as error:  # the next update tries again
            self._is_saved = False
            if was_saved:
                log.warning("%s: the model could not be saved: %s", self.name, cause_of(error))

    def _follow_page(self) -> None:
        key = f"relearn {self.name}"
        if (request := setting(self._store, key)) and request != self._request:
            self._request = request
            self._change_view(*request.partition(" ")[::2])
            self._site.writer.write(key, partial(clear_setting, name=key, value=request))
        if (page := page_settings(self._store, self.name)) != self._page:
            self._page = page
            self._announce()
            if self._session:
                self._session.analyser.use(self._tuned())

    def _change_view(self, action: str, token: str) -> None:
        self.disconnect()
        self._finishing, self.condition = None, Condition.FINE
        shutil.rmtree(self._learning, ignore_errors=True)
        if action != "restore":
            self._model_files.retire(token)
            self._model = None
        elif self._model_files.restore(token):
            self._is_open = False
            self.open_model()

    def _tuned(self) -> Model:
        assert self._model is not None
        return effective(self._model, self._given, self._page)

    def _picture(self) -> bytes:
        picture = self._pictures.now()
        return b"" if picture is None else to_jpeg(picture)

    def _announce(self, picture: bytes = b"") -> None:
        own = self._model.profile if self._model else None
        sensitivity = effective_sensitivity(self._given, self._page)
        save = partial(
            save_camera, name=self.name, model=str(self._model_files.path),
            notes=[], given=self._given,
            sensitivity=sensitivity or (own.sensitivity if own else 1.0),
            picture=own.origin.picture_jpeg if own else picture,
            zones=own.zones if own else Zones(),
        )  # fmt: skip
        self._site.writer.write(("camera", self.name), save)


def _unusual_cues(regions: Array, lasting: list[Box]) -> set[int]:
    """Of every region that must be kept from the model, which is all but those of lasting events.

    What an example silences is among them, so that undoing the example undoes all.
    """
    return {
        cue
        for _, _, cue, score, box, damping in regions.tolist()
        if score * damping >= ALARM_LEVEL
        and not any(covered(rounded(box.tolist()), b) > 0.5 for b in lasting)
    }
