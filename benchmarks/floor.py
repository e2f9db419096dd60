"""This stand-in does only the parts of each task that no design can leave out.

    python benchmarks/floor.py serve | recall QUESTION | remember TEXT | parse | look

It starts Python with the libraries that the task needs. A write is one durable LMDB commit, a load
also embeds each text, and a recall embeds the question and searches nothing. A sync decodes each
line of each log, and a transcript search looks at each log's size and time.
"""

import gc
import json
import os
import sys
import time
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

import lmdb
import msgspec

FOLDER = Path.home() / "floor"
REPLY = json.dumps({"embedder": "minilm", "facts": [{"description": "x" * 200}] * 10, "hits": [1]})


@cache
def log() -> lmdb.Environment:
    return lmdb.open(str(FOLDER), map_size=1 << 30, lock=False, lib_version=0)


def append(texts: list[str]) -> None:
    with log().begin(write=True) as txn:
        txn.put(time.time_ns().to_bytes(8), msgspec.msgpack.encode(texts))


@cache
def model(*, brief: bool):  # noqa: ANN201
    from mnemolog.projections.embedding.models import DEFAULT_MODEL, Models

    return Models(FOLDER, brief=brief).load(DEFAULT_MODEL, insist=not brief)


def logs() -> Iterator[str]:
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        for folder, _, names in os.walk(os.environ[variable]):
            yield from (f"{folder}/{name}" for name in names if name.endswith(".jsonl"))


def look() -> None:
    for path in logs():
        os.stat(path)  # noqa: PTH116


def parse() -> None:
    for path in logs():
        for line in Path(path).read_bytes().splitlines():
            msgspec.json.decode(line)


def answer(tool: str, arguments: dict) -> None:
    if tool == "recall":
        model(brief=False).embed_query(arguments["query"])
    elif tool == "search_sessions":
        look()
    else:
        texts = [" ".join(row.values()) for rows in arguments.values() for row in rows]
        append(texts)
        if len(arguments["relations"]) > 1:
            model(brief=False).embed(texts)


def serve() -> None:
    import anyio
    from mcp import types
    from mcp.server import Server
    from mcp.server.stdio import stdio_server

    from mnemolog.mcp_server.pipes import Pipes

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        names, schema = ("recall", "remember", "search_sessions"), {"type": "object"}
        return types.ListToolsResult(tools=[types.Tool(name=n, input_schema=schema) for n in names])

    async def call(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        answer(params.name, params.arguments or {})
        return types.CallToolResult(content=[types.TextContent(type="text", text=REPLY)])

    async def run() -> None:
        server, pipes = Server("floor", on_list_tools=list_tools, on_call_tool=call), Pipes()
        server.middleware.clear()
        async with stdio_server(pipes, pipes) as streams:
            await server.run(*streams, server.create_initialization_options())

    anyio.run(run)


def main(task: str, *words: str) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # both as the command does
    gc.set_threshold(100_000)
    import_module("click")
    if task == "recall":
        import_module("tantivy")
        model(brief=True).embed_query(words[0])
    elif task == "remember":
        append([*words])
    else:
        {"serve": serve, "parse": parse, "look": look}[task]()


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)
