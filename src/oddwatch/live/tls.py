"""Whether a camera's certificate is trusted, and in plain words why not."""

import re
import socket
import ssl
from pathlib import Path
from typing import Any

import certifi

from oddwatch.errors import FootageError, UsageError
from oddwatch.paths import as_text

_PEM = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.S)
_WRONG_NAME = (62, 64)  # OpenSSL's codes, for a host name and for an address
_OUT_OF_DATE = (9, 10)


def check_ca_file(path: str) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError as error:
        problem = "holds no PEM certificate" if Path(path).is_file() else "does not exist"
        raise UsageError(f"The ca_file {as_text(path)} {problem}.") from error


def ffmpeg_options(ca_file: str | None, *, verify: bool) -> dict[str, str]:
    # The FFmpeg in PyAV's wheels looks for authorities only where Red Hat keeps them.
    authorities = ca_file or ssl.get_default_verify_paths().cafile or certifi.where()
    return {"tls_verify": "1", "ca_file": authorities} if verify else {"tls_verify": "0"}


def name_to_verify(host: str, port: int, ca_file: str, timeout_s: float) -> str:
    """The name for FFmpeg to expect. It checks again, but reports any failure as an I/O error."""
    try:
        _handshake(host, port, ca_file, timeout_s, checks_name=True)
    except ssl.SSLCertVerificationError as error:
        if error.verify_code in _WRONG_NAME:
            # A camera's own certificate proves who it is, and seldom names its address.
            certificate, names = _handshake(host, port, ca_file, timeout_s, checks_name=False)
            trusted = _PEM.findall(Path(ca_file).read_text("latin-1"))
            if names and certificate in [*map(ssl.PEM_cert_to_DER_cert, trusted)]:
                return names[0]
        remedy = (
            "Renew it, or set verify_certificate = false"
            if error.verify_code in _OUT_OF_DATE
            else "To trust it, give the camera's own certificate as ca_file or --ca-file"
        )
        raise FootageError(
            f"its TLS certificate is not trusted ({error.verify_message.rstrip('.')}). {remedy}."
        ) from error
    return host


def _handshake(
    host: str, port: int, ca_file: str, timeout_s: float, *, checks_name: bool
) -> tuple[bytes | None, list[str]]:
    """The camera's certificate, and the names in it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(ca_file)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.check_hostname = checks_name
    with (
        socket.create_connection((host, port), timeout_s) as plain,
        context.wrap_socket(plain, server_hostname=host) as secure,
    ):
        fields: Any = secure.getpeercert()
        names = [
            name for kind, name in fields.get("subjectAltName", ()) if kind in ("DNS", "IP Address")
        ]
        names += [name for part in fields["subject"] for kind, name in part if kind == "commonName"]
        return secure.getpeercert(binary_form=True), names
