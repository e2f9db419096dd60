"""This reader takes the graphs of server-memory and Memento, which are stored word for word."""

import re
from collections.abc import Iterable, Sequence, Sized
from functools import partial
from typing import Annotated, Any, TypeVar, cast

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ...ledger.errors import InvalidInput, quoted
from ...ledger.events import ERASED, FactReinforced, Id, Micros, ObservationAdded
from ..compat.entities.assertions import create_entity, state_relation
from ..compat.entities.lookup import end_named
from ..times import parse_time
from .plan import FORGOTTEN, ImportPlan, Name, Skip, Stage

_MILLIS_MIN = 100_000_000_000  # in 1973, so a smaller number counts seconds
_MILLIS_MAX = 253_402_300_799_000  # the end of the year 9999
_BOOKKEEPING = {"type", "id", "version"}


def _not_erased(name: str) -> str:
    if name == ERASED:
        raise ValueError("must be another, since that is what an erased name reads as")
    return name


def _listed(value: object) -> object:
    return [] if value is None else [value] if isinstance(value, str) else value


def _as_millis(value: object) -> object:
    """Memento counts milliseconds, and forks of server-memory write ISO 8601."""
    if not isinstance(value, str) or re.fullmatch(r"\s*[\d.]{9,}\s*", value):
        return value
    try:
        return parse_time(value, "it").period.start / 1_000 if value.strip() else None
    except InvalidInput:
        raise ValueError("must be a time such as 2025-03-01T10:00:00Z, or Unix time") from None


Millis = Annotated[
    Annotated[float, Field(ge=0, le=_MILLIS_MAX)] | None, BeforeValidator(_as_millis)
]
Share = Annotated[float, Field(ge=0, le=1)] | None
EntityName = Annotated[Name, AfterValidator(_not_erased)]


class GraphItem(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="allow", frozen=True)


class Entity(GraphItem):
    name: EntityName
    entity_type: Name
    observations: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    created_at: Millis = None
    updated_at: Millis = None
    valid_from: Millis = None
    valid_to: Millis = None


class Metadata(GraphItem):
    """Memento keeps a relation's times among the user's own keys."""

    created_at: Millis = None
    updated_at: Millis = None


class Relation(GraphItem):
    source: Annotated[EntityName, Field(alias="from")]
    target: Annotated[EntityName, Field(alias="to")]
    relation_type: Name
    strength: Share = None
    confidence: Share = None
    metadata: Metadata | None = None
    created_at: Millis = None
    updated_at: Millis = None

    @property
    def triple(self) -> tuple[str, str, str]:
        return self.source, self.relation_type, self.target

    @property
    def details(self) -> dict[str, Any]:
        own = self.metadata and self.metadata.model_extra
        return {"strength": self.strength, "confidence": self.confidence, "metadata": own or None}

    @property
    def times(self) -> tuple[Micros | None, Micros | None]:
        """When it was made, and last changed."""
        made, changed = (
            getattr(self.metadata, at, None) or getattr(self, at)
            for at in ("created_at", "updated_at")
        )
        return _micros(made or changed), _micros(changed or made)


T = TypeVar("T", bound=GraphItem)
Placed = list[tuple[str, T]]


def is_line(value: object) -> bool:
    return isinstance(value, dict) and _type_of(cast("object", value)) in ("entity", "relation")


def is_mementos(dump: dict[str, Any]) -> bool:
    """server-memory answers `read_graph` in the same shape, without these."""
    match dump:
        case {"timeTaken": _} | {"total": _} | {"entities": [{"createdAt": _}, *_]}:
            return True
        case _:
            return False


def read_lines(lines: Sequence[tuple[int, object]], unit: str, plan: ImportPlan) -> None:
    plan.check_count(_count(value for _, value in lines))
    entities: Placed[Entity] = []
    relations: Placed[Relation] = []
    for number, value in lines:
        where = f"{unit} {number}"
        match _type_of(value):
            case "entity":
                entities.append((where, _checked(plan, Entity, value, where)))
            case "relation":
                relations.append((where, _checked(plan, Relation, value, where)))
            case other:
                detail = quoted(other) if other else 'it has no "type"'
                plan.skip("it is neither an entity nor a relation", where, detail)
    _plan_entities(entities, plan)
    _plan_relations(relations, plan)


def read_dump(dump: dict[str, Any], plan: ImportPlan) -> None:
    def listed(key: str, model: type[T]) -> Placed[T]:
        items: object = dump.get(key, [])
        if not isinstance(items, list):
            raise plan.refusal(key, "it is not a list; save what read_graph answers as it is")
        plan.check_count(_count(cast("list[object]", items)))
        placed = ((f"{key}[{n}]", item) for n, item in enumerate(cast("list[object]", items)))
        return [(where, _checked(plan, model, item, where)) for where, item in placed]

    for key in sorted(dump.keys() - {"entities", "relations", "total", "timeTaken"}):
        plan.ignore("the key is not known", "the top level", quoted(key))
    _plan_entities(listed("entities", Entity), plan)
    _plan_relations(listed("relations", Relation), plan)


def _count(items: Iterable[object]) -> int:
    total = 0
    for item in items:
        observations = _fields(item).get("observations")
        total += 1 + (len(cast("Sized", observations)) if isinstance(observations, list) else 0)
    return total


def _type_of(value: object) -> str | None:
    """A row that was added by hand may leave its type to be told from its keys."""
    fields = _fields(value)
    if isinstance(type := fields.get("type"), str):
        return type.strip().lower()
    if {"name", "entityType"} <= fields.keys():
        return "entity"
    return "relation" if {"from", "to", "relationType"} <= fields.keys() else None


def _fields(value: object) -> dict[str, object]:
    return cast("dict[str, object]", value) if isinstance(value, dict) else {}


def _checked(plan: ImportPlan, model: type[T], value: object, where: str) -> T:
    item = plan.checked(model, value, where)
    for key, given in (item.model_extra or {}).items():
        if key not in _BOOKKEEPING and given is not None:
            plan.ignore("the key is not known", where, quoted(key))
    return item


def _micros(millis: float | None) -> Micros | None:
    if not millis:
        return None
    return round(millis * (1_000 if millis >= _MILLIS_MIN else 1_000_000))


def _plan_entities(entities: Placed[Entity], plan: ImportPlan) -> None:
    for where, entity in entities:
        name = entity.name
        if entity.valid_to:
            plan.ignore("it is a version that has ended", where, quoted(name))
            continue
        key = ("entity", name, entity.entity_type)
        plan.add("entities", where, key, partial(_create, entity), ref=key[:2])
        # A dump has only the last version, so its time is the first at which all are known to hold.
        at = _micros(entity.updated_at or entity.valid_from or entity.created_at)
        for text in entity.observations:
            key = ("observation", name, text)
            plan.add("observations", where, key, partial(_observe, name, text, at))


def _plan_relations(relations: Placed[Relation], plan: ImportPlan) -> None:
    latest: dict[tuple[str, str, str], tuple[str, Relation]] = {}
    for placed in relations:
        rival = latest.setdefault(placed[1].triple, placed)
        if rival is not placed:
            older, newer = sorted((rival, placed), key=lambda each: each[1].times[1] or 0)
            latest[placed[1].triple] = newer
            plan.ignore("the relation is repeated", older[0], f"{newer[0]} is taken")
    for where, relation in latest.values():
        ref = ("relation", *relation.triple)
        plan.add("relations", where, (*ref, relation.details), partial(_relate, relation), ref)


def _create(entity: Entity, stage: Stage) -> Id:
    _check_kept(stage, entity.name)
    at = _micros(entity.created_at or entity.valid_from or entity.updated_at)
    id = create_entity(stage.draft, entity.name, entity.entity_type, at).id
    if (stored := stage.draft.graph.entity(id)) and stored.type != entity.entity_type:
        stage.change("a known entity keeps its type", f"{quoted(entity.name)}, {stored.type}")
    return id


def _observe(name: str, text: str, at: Micros | None, stage: Stage) -> Id:
    draft = stage.draft
    if (entity := end_named(draft.graph, name)) is None:
        raise Skip(FORGOTTEN)
    if entity.id not in stage.observed:  # read once, or a long list would take its square
        stage.observed[entity.id] = {r.text: r.id for r in draft.graph.observations(entity.id)}
    known = stage.observed[entity.id]
    if text not in known:
        added = ObservationAdded(id=draft.new_id(), entity=entity.id, text=text)
        known[text] = draft.emit(added, at)
    return known[text]


def _relate(relation: Relation, stage: Stage) -> Id:
    draft, (made, changed) = stage.draft, relation.times
    _check_kept(stage, relation.source, relation.target)
    if earlier := stage.subject(("relation", *relation.triple)):
        edge = draft.graph.edge(earlier)
        if not (edge and draft.holds(edge)):
            raise Skip(FORGOTTEN)
    for name in dict.fromkeys((relation.source, relation.target)):
        if end_named(draft.graph, name) is None:
            stage.change("a relation's end has no entity, so it got one with no type", quoted(name))
    at = changed if earlier else made
    stated = state_relation(draft, *relation.triple, at, **relation.details)
    if stated.new and changed and made and changed > made:
        draft.emit(FactReinforced(id=stated.id), changed)
    return stated.id


def _check_kept(stage: Stage, *names: str) -> None:
    for name in names:
        if stage.subject(("entity", name)) and not end_named(stage.draft.graph, name):
            raise Skip(FORGOTTEN)
