import pytest

import oddwatch
from tests.support.archive import make_archive, outcome


@pytest.fixture
def archive(once, camera):
    return once("archive", lambda path: make_archive(path, camera))


@pytest.fixture
def expected(once, archive, model):
    """What one process makes of the archive."""
    return outcome(
        once(
            "archive-results",
            lambda path: oddwatch.scan(archive, path, model=model, jobs=1, clips=False),
        )
    )
