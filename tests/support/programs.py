"""Real programs, started on loopback."""

import base64
import getpass
import hashlib
import itertools
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import requests

from tests.support.listeners import counting_relay

ODDWATCH = [sys.executable, "-m", "oddwatch"]
_FIRST_PORT = 12_000 + 200 * (os.getpid() % 100)
_PORTS = itertools.cycle(range(_FIRST_PORT, _FIRST_PORT + 200))
BROWSER_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def oddwatch(*arguments, **options):
    command = [*ODDWATCH, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def without_network(command):
    """Runs in a network namespace that has only loopback, because Ray tries to reach out."""
    unshare = [program("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("network namespaces are not allowed here")
    return [
        *unshare,
        "sh",
        "-c",
        f'{program("ip")} link set lo up && exec "$@"',
        "sh",
        *map(str, command),
    ]


def on_small_disk(command, folder, size):
    """For the command alone, `folder` is a disk of that size. Others reach it through /proc."""
    unshare = [program("unshare"), "--map-root-user", "--mount"]
    script = f'mount -t tmpfs -o size={size} small "$0" && exec "$@"'
    if subprocess.run(
        [*unshare, "sh", "-c", script, folder, "true"], capture_output=True
    ).returncode:
        pytest.skip("mounts are not allowed here")
    return [*unshare, "sh", "-c", script, *map(str, (folder, *command))]


def free_port():
    """The system gives these to nobody unasked, and each test process has its own."""
    return next(port for port in _PORTS if not is_listening(port))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, timeout_s=60):
    deadline_s = time.monotonic() + timeout_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.05)
    return outcome


@contextmanager
def running(command, port=None, **options):
    options = {"stdout": subprocess.DEVNULL, **options}  # pytest shows its errors if the test fails
    process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **options)
    try:
        if port:
            wait_for(lambda: is_listening(port) or process.poll() is not None)
            assert process.poll() is None, f"{command} ended at once"
        yield process
    except BaseException as error:
        error.add_note(f"The exit code of {command[0]} by then: {process.poll()}")
        raise
    finally:
        process.kill()
        process.wait()


@contextmanager
def rtsp_server(folder, port, password="s3cret-word", *, tls_port=None):
    """Anyone may publish. Reading takes the user `viewer` and the password."""
    digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
    tls = f"rtspEncryption: optional\nrtspsAddress: 127.0.0.1:{tls_port}" if tls_port else ""
    (folder / "mediamtx.yml").write_text(f"""
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
{tls}
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
  - {{user: any, permissions: [{{action: publish}}]}}
  - {{user: viewer, pass: "sha256:{digest}", permissions: [{{action: read}}]}}
paths:
  all_others:
""")
    with running([program("mediamtx"), "mediamtx.yml"], port, cwd=folder) as process:
        yield process


def publishing(video, port, name="cam"):
    """The video on a loop, at its own pace."""
    source = ["-v", "error", "-re", "-stream_loop", "-1", "-i", video, "-c", "copy"]
    return running(
        [
            program("ffmpeg"),
            *source,
            "-f",
            "rtsp",
            "-rtsp_transport",
            "tcp",
            f"rtsp://127.0.0.1:{port}/{name}",
        ]
    )


def broker(folder, port, *, tls=False):
    lines = [f"listener {port} 127.0.0.1", "allow_anonymous true", f"user {getpass.getuser()}"]
    lines += [f"certfile {folder}/server.crt", f"keyfile {folder}/server.key"] * tls
    (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    return running([program("mosquitto"), "-c", folder / "mosquitto.conf"], port)


@contextmanager
def s3_server(folder):
    """Each folder in it is a bucket. Gives the environment that reaches it, and its relay."""
    port = free_port()
    serve = [program("rclone"), "serve", "s3", folder, "--addr", f"127.0.0.1:{port}"]
    with running([*serve, "--auth-key", "tester,s3cret-word"], port), counting_relay(port) as relay:
        login = {
            "AWS_ACCESS_KEY_ID": "tester",
            "AWS_SECRET_ACCESS_KEY": "s3cret-word",
            "AWS_ENDPOINT_URL": relay.url,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        yield os.environ | login, relay


def certificate(folder, name="server", *, address=None, signer=None):
    """Makes NAME.crt and NAME.key. Like a camera's, it signs itself and names no address."""
    command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt"]
    if address:
        command += ["-addext", f"subjectAltName=IP:{address}"]
    if signer:
        command += ["-CA", f"{signer}.crt", "-CAkey", f"{signer}.key"]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.crt"


@contextmanager
def watching(folder, config, *, disk=None):
    port = free_port()
    (folder / "cameras.toml").write_text(config)
    command = [*ODDWATCH, "watch", folder / "cameras.toml", "-o", folder / "site", "--port", port]
    if disk:
        (folder / "site").mkdir()
        command = on_small_disk(command, folder / "site", disk)
    with (
        (folder / "log").open("a") as log,
        running(command, port, stdout=log, stderr=subprocess.STDOUT) as process,
    ):
        process.url = f"http://127.0.0.1:{port}"
        process.get = lambda path, **query: requests.get(process.url + path, query, timeout=30)
        process.events = lambda **query: process.get("/api/events", **query).json()["events"]
        process.details = lambda: {
            camera["name"]: camera["detail"]
            for camera in process.get("/api/status").json()["cameras"]
        }
        process.states = lambda: process.get("/healthz").json()["cameras"]
        yield process


@contextmanager
def reviewing(folder, **environment):
    port = free_port()
    with running([*ODDWATCH, "review", folder, "--port", port], port, env=os.environ | environment):
        yield f"http://127.0.0.1:{port}"
