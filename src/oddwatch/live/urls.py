"""URLs with passwords as people type them. No part of one may be taken for the host."""

import os
import re
from urllib.parse import quote

from oddwatch.errors import UsageError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_LOGIN = re.compile(r"(?<=://)[^/@]*(?=@)")
_HOST = re.compile(r"(?:\[[\w:.%]+\]|[\w.-]+)(?::\d*)?")


def expand(text: str) -> str:
    """Fill in each ${NAME}. One that stands in a URL's login cannot end it."""
    login = _LOGIN.search(text)

    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise UsageError(
                f"The configuration uses {variable[0]}, which is not set in the environment."
            )
        is_in_login = login and login.start() <= variable.start() < login.end()
        return _escaped(os.environ[variable[1]]) if is_in_login else os.environ[variable[1]]

    return _VARIABLE.sub(value, text)


def readings_of(url: str, what: str) -> list[str]:
    """With its login escaped. A password like ab%41 may be escaped already or not, so has two."""
    scheme, _, rest = url.partition("://")
    scheme, (login, _, address) = scheme.lower(), rest.rpartition("@")
    authority = re.split("[/?#]", rest)[0]
    if not login or ":" not in login:
        return [f"{scheme}://{rest}"]
    if (
        re.search("[/?]", login)
        and "#" not in login
        and _HOST.fullmatch(authority.rpartition("@")[2])
    ):
        if ":" not in authority and "?" in login:  # a host, with an @ in its query
            return [f"{scheme}://{rest}"]
        raise UsageError(
            f"{what} can be read in two ways. Write / and ? in a password as %2F and %3F, "
            "and any @ after the host as %40."
        )
    escaped = _escaped(login)
    return [f"{scheme}://{one}@{address}" for one in dict.fromkeys((escaped, quote(login, ":")))]


def _escaped(login: str) -> str:
    """Escapes are kept, unless it also has what no one who escapes would have left."""
    is_literal = re.search("[/?#]|%(?![0-9a-fA-F]{2})", login)
    return quote(login, safe=":" if is_literal else ":%")
