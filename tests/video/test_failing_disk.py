"""A disk that fails is neither damage nor the end of a file: its footage is tried again."""

import errno
import io
from contextlib import contextmanager
from pathlib import Path

import pytest

import oddwatch
from oddwatch.errors import FootageError
from oddwatch.video import reader
from tests.support.archive import outcome
from tests.support.footage import encode, numbered


class Failing(io.FileIO):
    """Reads little at a time, as a network share may, and not at all in the third quarter."""

    def read(self, size=-1):
        if 0.5 <= self.tell() / Path(self.name).stat().st_size < 0.75:
            raise OSError(errno.EIO, "Input/output error")
        return super().read(min(size, 512))


@contextmanager
def failing(broken):
    sound = Path.open
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Path, "open", lambda p, *a, **k: Failing(p) if p == broken else sound(p, *a, **k)
        )
        yield


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts", "avi"])
def test_a_survey_names_the_failure(tmp_path, container):
    path = encode(tmp_path / "video", numbered(120), container=container)
    with failing(path), pytest.raises(FootageError, match="Input/output error"):
        reader.probe(path)


def test_a_scan_has_a_gap_that_the_next_one_fills(odd, model, results, tmp_path):
    out = tmp_path / "out"
    oddwatch.scan(oddwatch.Footage(odd, end=1), out, model=model)  # keeps the survey
    with failing(odd):
        assert [gap.kind for gap in oddwatch.scan(odd, out, model=model).gaps] == ["unreadable"]
    assert not oddwatch.scan(odd, out, model=model).gaps
    (scores, (event,)), (whole_scores, (whole,)) = outcome(out), outcome(results)
    assert scores == whole_scores and event["track"] == whole["track"]
