import pytest

from oddwatch.demo import scenarios
from tests.support.footage import encode


@pytest.fixture
def loop(once, camera):
    """Eight seconds of an empty street with one runner."""
    return once(
        "loop.mp4",
        lambda path: encode(
            path, (p for p, _ in camera.film(scenarios.runner(2), 8)), fps=10, options={"bf": "0"}
        ),
    )
