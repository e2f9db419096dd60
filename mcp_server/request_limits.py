"""This module turns away a request that is too long or too deep, before anything decodes it."""

import re
from itertools import accumulate

import msgspec
from mcp import types

from ..commands.runtime.limits import NESTING_MAX, REQUEST_BYTES_MAX

_EDGE_BYTES = 1_024
_LEVELS_MAX = 2 * NESTING_MAX
"""Room for the envelope. Up to here, the operation itself says which argument is too deep."""

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_STEPS = dict.fromkeys(b"[{", 1) | dict.fromkeys(b"]}", -1)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEPS)

# Clients put the id before the parameters or after them.
_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[ !#-\[\]-~]*")\s*'
_PLAIN = rb'"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*'
_ID_FIRST = re.compile(rb"\s*\{\s*(?:%b,\s*)*%b," % (_PLAIN, _ID))
_ID_LAST = re.compile(rb",\s*%b(?:,\s*%b)*\}\s*\Z" % (_ID, _PLAIN))


class RequestLine:
    """A line gathers one message as it arrives. Of one that is too long, it keeps the two ends."""

    def __init__(self) -> None:
        self.content = bytearray()
        self._size = 0

    def add(self, piece: bytes) -> None:
        self.content += piece
        self._size += len(piece)
        if self._size > REQUEST_BYTES_MAX:
            del self.content[_EDGE_BYTES:-_EDGE_BYTES]

    def refusal(self) -> str | None:
        """The JSON-RPC error that answers it, if it is over a limit."""
        if self._size > REQUEST_BYTES_MAX:
            message = f"the request has over {REQUEST_BYTES_MAX >> 20} MiB; split it"
        elif _too_deep(self.content):
            message = f"the request is nested over {NESTING_MAX} deep; flatten it"
        else:
            return None
        head, tail = self.content[:_EDGE_BYTES], self.content[-_EDGE_BYTES:]
        found = _ID_FIRST.match(head) or _ID_LAST.search(tail)
        id = msgspec.Raw(found[1]) if found else None
        error = {"code": types.INVALID_REQUEST, "message": message}
        return msgspec.json.encode({"jsonrpc": "2.0", "id": id, "error": error}).decode()


def _too_deep(content: bytearray) -> bool:
    if content.count(b"[") + content.count(b"{") <= _LEVELS_MAX:
        return False
    brackets = _STRING.sub(b"", content).translate(None, _NOT_BRACKETS)
    return max(accumulate(map(_STEPS.__getitem__, brackets)), default=0) > _LEVELS_MAX
