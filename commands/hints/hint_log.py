"""The hint log says what each conversation has been given, so that nothing is said twice.

It is no part of the ledger. Each conversation has a file of JSON lines, which holds ids and
reasons and no memory's text. The files are bounded in size and number, and erasure deletes them.
"""

import fcntl
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from ...ledger.disposable import Disposable, make_room, newest_first
from ...ledger.events import Id, Micros
from ..runtime.workspace import Workspace
from .hint import Hint

HINTS_MAX = 4
"""At one prompt or tool call. A file or a command that has had so many brings no more."""
CONVERSATIONS_MAX = 200
FILE_BYTES_MAX = 512 << 10
TOPICAL_KEPT_MAX = 32


class Delivery(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one run of a hook gave."""

    at: Micros
    hook: str
    host: str
    project: str
    conversation: str | None
    subagent: str | None = None
    hints: Sequence[Hint] = ()
    topical: Sequence[Id] = ()
    """The memories that came nearest to a prompt."""
    reset: bool = False
    """The conversation was compacted or cleared, and has lost what it was given before."""
    briefed: bool = False
    """It was given the standing rules."""


class ConversationLog:
    """Open it before any memory is read. An erasure meanwhile then takes what is appended too."""

    def __init__(self, workspace: Workspace, blank: Delivery, *, enabled: bool) -> None:
        """`blank` says which hook runs, and for which conversation."""
        self._blank, self._descriptor = blank, None
        self._earlier: list[Delivery] = []
        name = blake2b(repr((blank.conversation, blank.subagent)).encode(), digest_size=12)
        with suppress(OSError):  # with no log, a hint may come twice, which is better than never
            if enabled:
                self._open(workspace.data_dir / Disposable.HINT_LOG / name.hexdigest())

    def _open(self, path: Path) -> None:
        if not path.exists():
            make_room(path.parent, "[0-9a-f]{24}", CONVERSATIONS_MAX)
        self._descriptor = os.open(
            path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o600
        )
        # A host runs the hooks of parallel tool calls side by side. They take turns from here.
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)
        content = os.pread(self._descriptor, 2 * FILE_BYTES_MAX, 0)
        if len(content) > FILE_BYTES_MAX:
            os.ftruncate(self._descriptor, 0)
            os.write(self._descriptor, content := content[-FILE_BYTES_MAX // 2 :])
        self._earlier = [*_deliveries(content)] if self._blank.conversation else []

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)

    @property
    def lacks_briefing(self) -> bool:
        """Whether the conversation was compacted, in a host that takes no context at that time."""
        resets = [n for n, each in enumerate(self._earlier) if each.reset]
        return bool(resets) and not any(each.briefed for each in self._earlier[resets[-1] :])

    @property
    def topical(self) -> list[Id]:
        ids = (id for each in reversed(self._earlier) for id in each.topical)
        return [*dict.fromkeys(ids)][:TOPICAL_KEPT_MAX]

    def news(self, hints: Iterable[Hint]) -> list[Hint]:
        """Those that the conversation does not have, or had before they changed."""
        versions = {(hint.dataset, hint.id): hint.version for hint in self._given()}
        return [hint for hint in hints if versions.get((hint.dataset, hint.id)) != hint.version]

    def within_share(self, hints: Iterable[Hint]) -> Iterator[Hint]:
        """Leaves out more of a file or command that has had its share, unless they have changed."""
        given = [*self._given()]
        known, counts = {(h.dataset, h.id) for h in given}, Counter(h.trigger for h in given)
        for hint in hints:
            changed = hint.outdated or (hint.dataset, hint.id) in known
            if changed or not hint.trigger or counts[hint.trigger] < HINTS_MAX:
                yield hint

    def record(
        self,
        hints: Sequence[Hint] = (),
        topical: Sequence[Id] = (),
        *,
        reset: bool = False,
        briefed: bool = False,
    ) -> None:
        bare = [structs.replace(hint, text="", flags=(), rank=0.0) for hint in hints]
        delivery = structs.replace(
            self._blank, hints=bare, topical=topical, reset=reset, briefed=briefed
        )
        if hints or topical or reset or briefed:
            self._earlier.append(delivery)
            with suppress(OSError):
                if self._descriptor is not None:  # the first line feed ends any line that was torn
                    os.write(self._descriptor, b"\n" + msgspec.json.encode(delivery))

    def _given(self) -> Iterator[Hint]:
        start = max((n for n, each in enumerate(self._earlier) if each.reset), default=0)
        return (hint for each in self._earlier[start:] for hint in each.hints)


def deliveries(workspace: Workspace) -> Iterator[Delivery]:
    for path in newest_first(workspace.data_dir / Disposable.HINT_LOG):
        with suppress(OSError):
            yield from _deliveries(path.read_bytes())


def _deliveries(content: bytes) -> Iterator[Delivery]:
    for line in filter(None, content.split(b"\n")):
        with suppress(msgspec.DecodeError, UnicodeError):
            yield msgspec.json.decode(line, type=Delivery)
