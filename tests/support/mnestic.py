"""The mnestic profile in this process, with each tool as a method."""

import json
from functools import partial

from mnemolog.commands.bootstrap import open_workspace
from mnemolog.mcp_server.server import tools_for


class Mnestic:
    def __init__(self):
        self.tools = tools_for(open_workspace(channel="mcp"), "mnestic")

    def __getattr__(self, tool):
        return partial(self.call, tool)

    def call(self, tool, **arguments):
        reply = self.tools.call(tool, arguments)
        assert not reply.is_error, reply.content[0].text
        return json.loads(reply.content[0].text)

    def refusal(self, tool, **arguments):
        reply = self.tools.call(tool, arguments)
        assert reply.is_error
        return json.loads(reply.content[0].text)["message"]


def ids(result):
    (rows,) = (result[key] for key in ("results", "memories", "related") if key in result)
    return [row["id"] for row in rows]
