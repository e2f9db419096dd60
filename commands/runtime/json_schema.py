"""An operation's arguments become a JSON Schema that every MCP client can load. It is flat, with
no references or unions, and short, since each byte is paid for in every conversation."""

import inspect
from typing import Any

import msgspec

from .limits import BUDGET_BYTES_DEFAULT
from .operation import Operation
from .results import Result

Schema = dict[str, Any]

_KEPT = ("type", "enum", "description", "default")


def description(operation: type[object]) -> str:
    return " ".join(inspect.cleandoc(operation.__doc__ or "").split())


def input_schema(operation: type[Operation[Result]]) -> Schema:
    whole = msgspec.json.schema(operation)
    schema = _flat(whole, whole["$defs"])
    if "max_bytes" in schema["properties"]:
        schema["properties"]["max_bytes"]["default"] = BUDGET_BYTES_DEFAULT
    return schema


def _flat(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    if "$ref" in schema:
        target = definitions[schema["$ref"].rpartition("/")[2]]
        schema = {key: value for key, value in target.items() if key != "description"}
    if "anyOf" in schema:  # only ever `X | None`; leaving an argument out says as much as null
        schema = schema | _flat(
            next(s for s in schema["anyOf"] if s.get("type") != "null"), definitions
        )
    flat = {key: schema[key] for key in _KEPT if schema.get(key) not in (None, "", [], ())}
    if "enum" in flat:
        flat = {"type": "string"} | flat | {"enum": [each for each in flat["enum"] if each]}
    if "items" in schema:
        flat["items"] = _flat(schema["items"], definitions)
    if "properties" in schema:
        flat["properties"] = {k: _flat(v, definitions) for k, v in schema["properties"].items()}
    if schema.get("required"):
        flat["required"] = schema["required"]
    return flat
