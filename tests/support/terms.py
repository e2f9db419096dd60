"""Facts that hold in every way there is, for checking a drawing against `get_graph`."""

from support.facts import arguments_for, tell


def tangle(memory, clock):
    memory.declare_functional_relations(names=["owned_by"])
    ana = tell(memory, "api:System --owned_by--> Ana:Person", valid_from="2020", evidence="a.md")
    tell(memory, "api --owned_by--> Cy:Person", valid_from="2031")
    bob = tell(memory, "api --owned_by--> Bob:Person", valid_from="2024-03")
    tell(memory, "api --owned_by--> Dee:Person", valid_from="2022", valid_to="2022-06")
    tell(memory, "api --ran_on--> Heroku:Technology", valid_to="2021")  # with no known start
    clock.advance(days=3)
    tell(memory, "api --uses--> Redis:Technology")  # from the microsecond in which it was learned
    clock.advance(days=3)
    memory.supersede(old_relation_id=bob, new_relation_id=ana, reason="back")  # a second span
    tell(memory, "service:System --uses--> Go:Technology", valid_from="2023")
    memory.merge_entities(keep="api", drop="service")


def star(memory, points):
    """`hub` uses `part 0`, then `part 1`, and so on."""
    facts = (f"hub:System --uses--> part {number}:Component" for number in range(1, points))
    tell(memory, "hub:System --uses--> part 0:Component")
    arguments = arguments_for(*facts)
    entities = {entity["name"]: entity for entity in arguments["entities"]}
    memory.remember(entities=list(entities.values()), relations=arguments["relations"])
