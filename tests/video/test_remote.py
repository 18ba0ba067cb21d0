"""Surveying at an fsspec URL, against the same file on disk."""

import subprocess
from dataclasses import replace

import fsspec
import pytest

from oddwatch.paths import locate
from oddwatch.video import reader
from tests.support.programs import program


@pytest.mark.parametrize(
    ("options", "is_spared"),
    [("-movflags +faststart", True), ("", True), ("-movflags frag_keyframe", False)],
    ids=["index first", "index last", "fragments"],
)
def test_a_large_mp4_is_surveyed_by_its_index(data, tmp_path, monkeypatch, options, is_spared):
    local, source = tmp_path / "a.mp4", data / "Avenue/training_videos/11.mp4"
    sound = ["-f", "lavfi", "-i", "sine", "-stream_loop", "-1", "-i", source, "-c:v", "copy"]
    command = [program("ffmpeg"), "-v", "error", *sound, "-fs", "25M", *options.split(), local]
    subprocess.run(command, check=True)
    remote, store = locate(f"memory://{tmp_path.name}/a.mp4"), type(fsspec.filesystem("memory"))
    remote.write_bytes(local.read_bytes())
    fetched, fetch = [], store.cat_file

    def counting(self, path, start, end):
        fetched.append(start)
        return fetch(self, path, start, end)

    monkeypatch.setattr(store, "cat_file", counting)
    there, here = reader.probe(remote), reader.probe(local)
    remote.unlink()

    def facts(recording):
        marks = [replace(mark, checksum=0) for mark in recording.bookmarks]
        return replace(recording, path=None, checksum=0, opening_checksums=(), bookmarks=marks)

    assert facts(there) == facts(here) and here.bookmarks and here.late_preview_bytes
    assert there.opening_checksums and there.agrees_with(here)
    assert (len(fetched) <= 8) == is_spared
