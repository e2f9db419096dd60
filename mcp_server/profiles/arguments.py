"""This module checks a peer's arguments with pydantic, and lists them as a flat schema."""

from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from ...commands.runtime.arguments import parse_json
from ...commands.runtime.json_schema import Schema
from ...ledger.errors import InvalidInput


class Arguments(BaseModel):
    """A model of arguments ignores unknown keys, as the peers do."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _forgive(cls, value: object, info: ValidationInfo) -> object:
        """Agents send a list or an object as JSON in a string, and a null for "not given"."""
        field = cls.model_fields[info.field_name or ""]
        if value is None and not field.is_required():
            return field.get_default(call_default_factory=True)
        wrapped = isinstance(value, str) and value.lstrip().startswith(("[", "{"))
        if wrapped and _is_nested(field.annotation):
            return parse_json(str(value), field.alias or info.field_name or "")
        return value


A = TypeVar("A", bound=Arguments)


def parse(model: type[A], tool: str, arguments: Mapping[str, object]) -> A:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        first = error.errors()[0]
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        path = "".join(steps).lstrip(".")[:200] or tool
        if first["type"] == "missing":
            raise InvalidInput(f"{tool} lacks a required argument; add {path}") from None
        if first["type"] == "model_type":  # pydantic would name our class
            raise InvalidInput(f"{path} must be an object") from None
        problem = first["msg"].replace("Input should", "must", 1)
        joint = " " if problem.startswith("must") else " is not valid: "
        raise InvalidInput(f"{path}{joint}{problem}") from None


def flat_schema(model: type[Arguments]) -> Schema:
    whole = model.model_json_schema()
    whole.pop("description", None)
    return _inlined(whole, whole.pop("$defs", {}))


def _inlined(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    """With no references, titles or nulls. A union of real types stays, below the root."""
    own = {k: v for k, v in schema.items() if v is not None and k not in ("$ref", "anyOf", "title")}
    if "$ref" in schema:
        target = definitions[schema["$ref"].rpartition("/")[2]]
        return _inlined(target | {"description": None} | own, definitions)
    if "anyOf" in schema:
        kinds = [_inlined(s, definitions) for s in schema["anyOf"] if s.get("type") != "null"]
        return (kinds[0] if len(kinds) == 1 else {"anyOf": kinds}) | own
    if "items" in own:
        own["items"] = _inlined(own["items"], definitions)
    if "properties" in own:
        own["properties"] = {k: _inlined(v, definitions) for k, v in own["properties"].items()}
    return own


def _is_nested(annotation: Any) -> bool:
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        return all(_is_nested(each) for each in get_args(annotation) if each is not NoneType)
    kind = origin or annotation
    return isinstance(kind, type) and issubclass(kind, list | dict | BaseModel)
