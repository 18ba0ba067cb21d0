"""A small archive of two cameras, and a comparison of results folders."""

import json
from dataclasses import replace

from oddwatch.demo import scenarios


def make_archive(folder, camera):
    """Both show the one street, so only their numbers keep them apart. The first is slow, so that
    a bag can lie across the cut between two units."""
    slow = replace(camera, width=256, height=144, fps=2)
    slow.record(
        folder / "cam1/long.mp4",
        [scenarios.crossing(s, 0.7, rightward=True) for s in (3, 300, 590)]
        + scenarios.left_bag(575, 40),
        660,
    )
    for number in range(4):
        sprites = scenarios.walkers(20, seed=number) + (scenarios.cart(2) if number == 2 else [])
        name = f"cam2/2027010{number + 1}_120000.mp4"
        camera.record(folder / name, sprites, 20, seed=number)


def outcome(folder):
    return (folder / "scores.csv").read_text(), json.loads((folder / "events.json").read_text())[
        "events"
    ]
