"""The docs' examples, word for word. Blocks marked `text` are illustrations and are not run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from oddwatch.live.config import load_config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh|python")], ids=lambda page: page.name
)
def test_examples_run(page, odd, model, tmp_path):
    for name in (
        "monday.mp4",
        "tuesday.mp4",
        "last-night/a.mp4",
        "my-set/train/a.mp4",
        "my-set/test/gate.mp4",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(odd, tmp_path / name)
    shutil.copy(model, tmp_path / "lobby.model")
    (tmp_path / "my-set/labels.csv").write_text("clip,start,end\ngate,6,10\n")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    for language, code in blocks(page, "sh|python"):
        if module := re.match(r"# (\w+\.py)\n", code):
            (tmp_path / module[1]).write_text(code)
        elif not code.startswith("make "):  # .ci/run does those
            command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
            done = subprocess.run(
                command, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr


def test_the_example_configuration_loads(tmp_path, monkeypatch):
    ((_, text),) = blocks(ROOT / "docs/watching.md", "toml")
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "secret")
    (tmp_path / "cameras.toml").write_text(text)
    assert load_config(str(tmp_path / "cameras.toml"), top={}, http={}, camera={}).alerts.mqtt


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_only_the_store_holds_sql():
    sources = [path for path in ROOT.glob("src/**/*.py") if path.parent.name != "store"]
    assert sources and not [p.name for p in sources if re.search(r"\.execute\w*\(", p.read_text())]
