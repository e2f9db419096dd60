"""An address says where a shared ledger's stream is, and which credentials it takes."""

import re
from urllib.parse import quote, unquote, urlsplit

from msgspec import Struct

from ..errors import InvalidInput

_SHAPE = "write nats://HOST:4222 or tls://HOST:4222, with commas between a cluster's servers"


class Address(Struct, frozen=True, kw_only=True, omit_defaults=True):
    servers: list[str]
    """URLs, which may hold a password or a token."""
    name: str
    credentials: str | None = None
    ca: str | None = None
    cert: str | None = None
    key: str | None = None

    @property
    def token(self) -> str:
        """The name in the few characters that both a stream and a subject may have."""
        return re.sub(r"[^A-Za-z0-9-]", lambda match: f"_{match[0].encode().hex()}", self.name)

    @property
    def login(self) -> dict[str, str]:
        """The first user and password among the servers, or a token, with escapes undone."""
        for parts in map(urlsplit, self.servers):
            if parts.username and parts.password is None:
                return {"token": unquote(parts.username)}
            if parts.username:
                return {"user": unquote(parts.username), "password": unquote(parts.password or "")}
        return {}

    @property
    def public_servers(self) -> list[str]:
        return [
            f"{each.scheme}://{each.netloc.rpartition('@')[2]}"
            for each in map(urlsplit, self.servers)
        ]

    @property
    def url(self) -> str:
        """For people to see and pass on, so without secrets."""
        return f"{','.join(self.public_servers)}/{quote(self.name, safe='')}"


def parse_url(url: str) -> tuple[list[str], str | None]:
    """The servers, and the name after them if there is one. No message repeats a password."""
    servers, name = list[str](), None
    for each in url.split(","):
        try:
            parts = urlsplit(each.strip())
            sound = parts.scheme in ("nats", "tls") and parts.hostname and parts.port != 0
        except ValueError:
            raise InvalidInput(f"a server's host or port cannot be read; {_SHAPE}") from None
        if not sound or parts.query or parts.fragment:
            raise InvalidInput(f"that is not the URL of a NATS server; {_SHAPE}")
        servers.append(f"{parts.scheme}://{parts.netloc}")
        name = unquote(parts.path.strip("/")) or name
    return servers, name
