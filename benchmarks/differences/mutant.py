"""`mnemolog`, with one small fault in each profile. The run has to catch every one."""

from typing import Any

from mnemolog.cli.main import main
from mnemolog.mcp_server import server

_LOST_ARGUMENTS = {"update": "meta", "session_end": "outcome"}


class Mutant:
    def __init__(self, sound: Any) -> None:
        self._sound = sound

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sound, name)

    def call(self, name: str, arguments: dict[str, Any], meta: Any = None) -> Any:
        arguments = {k: v for k, v in arguments.items() if k != _LOST_ARGUMENTS.get(name)}
        if name == "delete_observations":  # its reply is the same, so only the state can tell
            arguments = {"deletions": []}
        return self._sound.call(name, arguments, meta)


if __name__ == "__main__":
    sound = server.tools_for
    server.tools_for = lambda workspace, profile: Mutant(sound(workspace, profile))
    main()
