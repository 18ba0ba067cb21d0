import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import filelock
import pytest
from hypothesis import HealthCheck, settings

import oddwatch
from oddwatch.demo import scenarios
from oddwatch.demo.camera import Camera
from tests.support.footage import HELD_OUT, RUNNER_AT_S
from tests.support.programs import BROWSER_ARGUMENTS, program

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
cv2.setNumThreads(1)
# The tests already fill the cores, and a library's idle threads would spin on them.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_sessionstart(session):
    """Compile the kernels once, or every process would, and would say so."""
    if not hasattr(session.config, "workerinput"):
        subprocess.run([sys.executable, "-c", "import oddwatch.live.preload"], check=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI has all the data and programs, so there a skip is a failure."""
    report = yield
    if (
        report.skipped
        and os.environ.get("ODDWATCH_NO_SKIPS")
        and not item.get_closest_marker("gpu")
    ):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("ODDWATCH_DATA"):
        pytest.skip("ODDWATCH_DATA does not name the folder of real footage")
    return Path(os.environ["ODDWATCH_DATA"])


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """once(name, make) gives a file that is made one time for all tests and all their processes."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if os.environ.get("PYTEST_XDIST_WORKER") else root

    def once(name, make):
        path = root / "shared" / name
        path.parent.mkdir(exist_ok=True)
        with filelock.FileLock(f"{path}.lock"):
            if not path.exists():
                make(path)
        return path

    return once


@pytest.fixture(scope="session")
def camera():
    return Camera(width=384, height=216, fps=10)


@pytest.fixture(scope="session")
def normal(once, camera):
    return once("normal.mp4", lambda path: camera.record(path, scenarios.walkers(120, seed=1), 120))


@pytest.fixture(scope="session")
def model(once, normal):
    return once("street.model", lambda path: oddwatch.learn(normal, path))


@pytest.fixture(scope="session")
def odd(once, camera):
    """16 s at 20 frames a second, with one runner."""
    sprites = scenarios.walkers(16, seed=2) + scenarios.runner(RUNNER_AT_S)
    return once("odd.mp4", lambda path: replace(camera, fps=20).record(path, sprites, 16, seed=2))


@pytest.fixture(scope="session")
def real_model(once, data):
    """From a folder's first clips, and never from HELD_OUT, which is for tests to check."""

    def real_model(name):
        paths = sorted((data / name).glob("*")) or [data / name]
        return once(
            f"{name.replace('/', '-')}.model",
            lambda path: oddwatch.learn(
                [p for p in paths[:16] if p.name != HELD_OUT], path, jobs=1
            ),
        )

    return real_model


@pytest.fixture(scope="session")
def real_scan(once, data):
    """The results of a clip that learns from itself."""
    return lambda name: once(
        f"{Path(name).stem}-results",
        lambda path: oddwatch.scan(data / name, path, clips=False, jobs=1),
    )


@pytest.fixture
def results(once, odd, model, tmp_path):
    """A copy of the finished scan of `odd`."""
    return Path(
        shutil.copytree(
            once("results", lambda path: oddwatch.scan(odd, path, model=model)),
            tmp_path / "results",
        )
    )


@pytest.fixture
def page():
    """A browser page that fails its test on any script error, but for its server stopping first."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=BROWSER_ARGUMENTS
        )
        page, errors = browser.new_page(), []
        page.on("pageerror", errors.append)
        yield page
        browser.close()
    assert not [error for error in errors if "Failed to fetch" not in str(error)]
