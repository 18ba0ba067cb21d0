"""Filming the drawn street."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.demo.drawing import backdrop, draw_sprite
from oddwatch.demo.scenarios import Sprite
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
        self, sprites: Sequence[Sprite], duration_s: float, *, seed: int = 0
    ) -> Iterator[tuple[Pixels, float]]:
        """RGB pictures with their times."""
        random = np.random.default_rng(seed)
        empty = backdrop(self.width, self.height, self.street)
        # Windows into one sheet of noise cost far less than fresh noise for each frame.
        sheet = random.normal(128, self.noise, (2 * self.height, 2 * self.width, 1))
        sheet = np.repeat(sheet.round().clip(0, 255).astype(np.uint8), 3, axis=2)
        waiting = sorted(sprites, key=lambda sprite: -sprite.start_s)
        in_view: list[Sprite] = []
        for index in range(round(duration_s * self.fps)):
            time_s = index / self.fps
            while waiting and waiting[-1].start_s <= time_s:
                in_view.append(waiting.pop())
            in_view = [sprite for sprite in in_view if sprite.end_s > time_s]
            picture = empty.copy()
            for sprite in sorted(in_view, key=lambda sprite: sprite.position(time_s)[1]):
                draw_sprite(picture, sprite, time_s)
            top, left = random.integers((self.height, self.width))
            grain = sheet[top : top + self.height, left : left + self.width]
            yield cv2.addWeighted(picture, self.light, grain, 1.0, -128), time_s

    def record(
        self, path: Path, sprites: Sequence[Sprite], duration_s: float, *, seed: int = 0
    ) -> Path:
        return self.encode(path, self.film(sprites, duration_s, seed=seed))

    def encode(self, path: Path, pictures: Iterable[tuple[Pixels, float]]) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with VideoWriter(path, self.width, self.height, self.fps, _LIKE_A_RECORDER) as writer:
            for picture, time_s in pictures:
                writer.write(picture, time_s)
        return path
