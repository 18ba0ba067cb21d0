"""Filming the drawn street."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.synthetic.cast import Actor
from oddwatch.synthetic.drawing import backdrop, draw_actor
from oddwatch.video.writer import VideoWriter

_LIKE_A_RECORDER = {"preset": "superfast", "crf": "24"}


@dataclass(frozen=True)
class Camera:
    width: int = 640
    height: int = 360
    fps: float = 25.0
    street: int = 0  # seeds the view
    light: float = 1.0  # 0.15 is a dark night
    noise: float = 2.0  # the sensor's, in grey levels

    def film(
        self, actors: Sequence[Actor], duration_s: float, *, seed: int = 0
    ) -> Iterator[tuple[Pixels, float]]:
        """RGB pictures with their times."""
        random = np.random.default_rng(seed)
        empty = backdrop(self.width, self.height, self.street)
        # Windows into one sheet of noise cost far less than fresh noise for each frame.
        sheet = random.normal(128, self.noise, (2 * self.height, 2 * self.width, 1))
        sheet = np.repeat(sheet.round().clip(0, 255).astype(np.uint8), 3, axis=2)
        waiting = sorted(actors, key=lambda actor: -actor.start_s)
        on_stage: list[Actor] = []
        for index in range(round(duration_s * self.fps)):
            time_s = index / self.fps
            while waiting and waiting[-1].start_s <= time_s:
                on_stage.append(waiting.pop())
            on_stage = [actor for actor in on_stage if actor.end_s > time_s]
            picture = empty.copy()
            for actor in sorted(on_stage, key=lambda actor: actor.position(time_s)[1]):
                draw_actor(picture, actor, time_s)
            top, left = random.integers((self.height, self.width))
            grain = sheet[top : top + self.height, left : left + self.width]
            yield cv2.addWeighted(picture, self.light, grain, 1.0, -128), time_s

    def record(
        self, path: Path, actors: Sequence[Actor], duration_s: float, *, seed: int = 0
    ) -> Path:
        return self.encode(path, self.film(actors, duration_s, seed=seed))

    def encode(self, path: Path, pictures: Iterable[tuple[Pixels, float]]) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with VideoWriter(path, self.width, self.height, self.fps, _LIKE_A_RECORDER) as writer:
            for picture, time_s in pictures:
                writer.write(picture, time_s)
        return path
