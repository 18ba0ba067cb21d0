"""The command, as a process."""

import json
import resource
import signal
import subprocess
import sys
import time

import pytest
from PIL import Image

from tests.support.programs import ODDWATCH, oddwatch, running, wait_for


def test_learn_info_and_scan(normal, odd, tmp_path):
    learned = oddwatch(
        "learn",
        normal,
        "--to",
        "30",
        "-o",
        "a.model",
        "--false-alarms-per-hour",
        "1",
        "--ignore",
        "0,0 1,0.1",
        cwd=tmp_path,
    )
    assert (
        learned.returncode == 0
        and "too short for that rate" in learned.stdout
        and "vouch" in learned.stdout
    )
    info = json.loads(
        oddwatch("info", "a.model", "--json", "--draw", "habits.png", cwd=tmp_path).stdout
    )
    assert (info["sources"], len(info["zones"]["ignore"])) == ([str(normal)], 1)
    assert Image.open(tmp_path / "habits.png").width == 960
    scanned = oddwatch("scan", odd, "-m", "a.model", "-o", "out", cwd=tmp_path)
    assert (
        scanned.returncode == 0
        and "faster than usual" in scanned.stdout
        and "out/report.html" in scanned.stdout
    )
    assert (
        json.loads(
            oddwatch("scan", odd, "-m", "a.model", "-o", "out", "--json", cwd=tmp_path).stdout
        )["unusual_events"]
        == 1
    )


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("scan missing.mp4 -o out", 1, "missing.mp4 does not exist"),
        ("scan empty.mp4 -o out", 1, "empty.mp4 is empty"),
        ("scan nothing -o out", 1, "nothing holds no video"),
        ("scan notes.txt -o out", 1, "notes.txt is not video"),
        ("scan odd.mp4 -m notes.txt -o out", 1, "not an oddwatch model"),
        ("scan odd.mp4 -o notes.txt", 1, "is a file"),
        ("learn odd.mp4 -o notes.txt", 1, "will not be overwritten"),
        ("info missing.model", 1, "does not exist"),
        ("review nothing", 1, "holds no oddwatch results"),
        ("scan odd.mp4 -o out --sensitivity 0", 2, "Sensitivity must be"),
        ("scan odd.mp4 -o out --mask=", 2, "cannot be read as a picture"),
        ("scan odd.mp4 -o out --fps nan", 2, "frame rate must be"),
        ("scan rtsp://me:hunter2@127.0.0.1/a -o out", 2, "Use oddwatch watch"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(odd, tmp_path, arguments, code, words):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("notes")
    (tmp_path / "nothing").mkdir()
    (tmp_path / "odd.mp4").symlink_to(odd)
    done = oddwatch(*arguments.split(), cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (code, "") and words in line and "hunter2" not in line
    assert len(list(tmp_path.iterdir())) == 4 and (tmp_path / "notes.txt").read_text() == "notes"


@pytest.mark.parametrize(
    "arguments", ["", "scan a.mp4", "scan -o out", "learn a.mp4 --fps x", "no"]
)
def test_bad_usage_shows_the_usage(arguments, tmp_path):
    done = oddwatch(*arguments.split(), cwd=tmp_path)
    assert done.returncode == 2 and done.stderr.startswith("Usage: oddwatch")


@pytest.mark.parametrize("after_s", [0, 0.02, 0.05])  # while opening, surveying and forking
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_job_has_its_own_exit_code(normal, tmp_path, signal_number, after_s):
    with running([*ODDWATCH, "scan", normal, "-o", tmp_path]) as process:
        wait_for((tmp_path / "oddwatch.db").exists)
        time.sleep(after_s)
        process.send_signal(signal_number)
        assert process.wait(30) == 130


def test_gaps_have_their_own_exit_code(odd, model, tmp_path):
    (tmp_path / "cut\x1b[31m.mp4").write_bytes(odd.read_bytes()[: odd.stat().st_size // 2])
    scanned = oddwatch("scan", tmp_path, "-m", model, "-o", tmp_path / "out", "--no-clips")
    assert (
        scanned.returncode == 3 and "cut off at" in scanned.stdout and "\x1b" not in scanned.stdout
    )
    assert oddwatch("learn", tmp_path, "-o", tmp_path / "a.model").returncode == 3


def limited(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def test_a_full_disk_leaves_earlier_results_and_models_whole(results, normal, odd, model):
    kept = results / "kept.model"
    kept.write_bytes(model.read_bytes())
    before = {
        path: path.read_bytes() for path in (kept, *results.glob("*.csv"), *results.glob("*.json"))
    }
    for arguments in (("scan", normal, "-m", model, "-o", results), ("learn", odd, "-o", kept)):
        done = oddwatch(*arguments, **limited(resource.RLIMIT_FSIZE, 100_000))
        assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
    assert before == {path: path.read_bytes() for path in before}
    assert oddwatch("scan", odd, "-m", model, "-o", results).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a memory cap")
def test_huge_claims_are_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W15000 H15000 F10:1 C420\nFRAME\n" + bytes(999))
    (tmp_path / "huge.model").write_bytes((2**40).to_bytes(8, "little") + b"{}")
    for arguments in (("scan", "huge.y4m", "-o", "out"), ("info", "huge.model")):
        done = oddwatch(*arguments, cwd=tmp_path, **limited(resource.RLIMIT_DATA, 400 << 20))
        assert done.returncode == 1 and "huge." in done.stderr


def test_help_and_the_main_job_import_only_what_they_need(odd, tmp_path):
    def imported(code):
        script = f"import sys, oddwatch; {code}; print(*sys.modules)"
        return set(
            subprocess.run(
                [sys.executable, "-c", script], capture_output=True, text=True, check=True
            ).stdout.split()
        )

    assert not imported("import oddwatch.cli.main") & {"numpy", "av", "cv2", "rich"}
    assert not imported(f"oddwatch.scan({str(odd)!r}, {str(tmp_path)!r}, clips=False)") & {
        "torch",
        "scipy.linalg",  # as Numba does to compile; to load it needs only the package's version
        "scipy.io",
        "fastapi",
        "ray",
    }


def test_without_pytorch_the_error_gives_the_install_command(odd, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError")
    done = oddwatch("learn", odd, "-o", "a.model", "--detector", "crae", cwd=tmp_path)
    assert done.returncode == 1 and 'pip install ".[networks]"' in done.stderr


def test_training_a_network_ends_without_a_word_on_standard_error(odd, tmp_path):
    done = oddwatch(
        "learn",
        odd,
        "--to",
        4,
        "-o",
        tmp_path / "a.model",
        "--detector",
        "crae",
        "--steps",
        2,
        "--json",
    )
    assert (done.returncode, done.stderr) == (0, "")
