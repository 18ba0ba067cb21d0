"""The far ends of alerts, and a camera that speaks MJPEG."""

import json
import select
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion


@contextmanager
def _serving(handler, tls=None):
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


@contextmanager
def webhook():
    """`.received` lists (time, path, JSON) for what it accepted; set `.status` to refuse."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if (status := self.server.status) == 200:
                self.server.received.append((time.time(), self.path, body))
            self.send_response(status)
            self.end_headers()

    with _serving(Handler) as server:
        server.received, server.status = [], 200
        yield server


@contextmanager
def service(answer):
    """`answer(body)` gives the status of each POST. `.bodies` lists them, refused or not."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.server.bodies.append((self.path, body))
            self.send_response(answer(body))
            self.end_headers()

    with _serving(Handler) as server:
        server.bodies = []
        yield server


def mjpeg_camera(jpegs, fps, tls=None):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            began_s = time.monotonic()
            with suppress(OSError):
                for number, jpeg in enumerate(jpegs):
                    time.sleep(max(began_s + number / fps - time.monotonic(), 0))
                    head = (
                        "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: "
                        f"{len(jpeg)}\r\n\r\n"
                    )
                    self.wfile.write(head.encode() + jpeg + b"\r\n")

    return _serving(Handler, tls)


@contextmanager
def subscriber(port):
    """Gives a list of (topic, payload) that keeps growing."""
    messages, client = [], Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe("#", qos=1)
    client.on_message = lambda _client, _data, message: messages.append(
        (message.topic, message.payload)
    )
    client.reconnect_delay_set(0.05, 0.05)
    client.connect("127.0.0.1", port)
    client.loop_start()
    yield messages
    client.disconnect()


@contextmanager
def counting_relay(port):
    """Passes HTTP on to the loopback port. `.received` is how many bytes of answers came back."""

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
                while True:
                    for source in select.select([self.connection, far], [], [])[0]:
                        if not (chunk := source.recv(1 << 16)):
                            return
                        (self.connection if source is far else far).sendall(chunk)
                        with counting:
                            self.server.received += len(chunk) * (source is far)

    counting = threading.Lock()
    with _serving(Handler) as server:
        server.received = 0
        yield server
