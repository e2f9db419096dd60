"""Short ways to write and read facts in a test."""

from mnemolog.cli.syntax import parse_facts


def arguments_for(*facts, **details):
    """The arguments of `remember` for facts in the CLI's syntax; `details` go on each fact."""
    statements = [parse_fact(fact) for fact in facts]
    ends = [end for each in statements for end in (each.source, each.target) if end.type]
    return {
        "entities": [{"name": end.name, "type": end.type} for end in ends],
        "relations": [
            {"source": s.source.name, "name": s.relation, "target": s.target.name, **details}
            for s in statements
        ],
    }


def tell(memory, fact, *, source_text=None, dataset=None, **details):
    """Remember one fact, and return its id."""
    arguments = arguments_for(fact, **details)
    return memory.remember(**arguments, source_text=source_text, dataset=dataset).relations[0].id


def triples(facts):
    return [f"{row.source} {row.relation} {row.target}" for row in facts]


def parse_fact(text):
    [fact] = parse_facts(text)
    return fact
