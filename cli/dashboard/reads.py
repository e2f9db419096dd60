"""These reads serve only the dashboard's pages, and are no part of its public API."""

from heapq import nsmallest

from ...commands.graph.rows import EntityBrief, entity_brief
from ...commands.runtime.call import Call
from ...commands.runtime.limits import RESULTS_MAX
from ...commands.runtime.operation import AsOf, Limit, Name, Read, ValidAt
from ...commands.runtime.results import Result
from ...commands.times.mentions import dates_in
from ...commands.transcripts.placing import this_machine
from ...commands.transcripts.readers.catalog import AGENTS
from ...commands.transcripts.search import SearchSessions
from ...commands.upkeep.worklist import Maintain
from ...ledger.events import Micros
from ...projections.graph import rows


class Named(Result, kw_only=True):
    entities: list[EntityBrief]
    more: int


class FindEntities(Read[Named], frozen=True, kw_only=True):
    """The entities with each word of the query somewhere in a name, the shortest names first."""

    tool = "find_entities"

    query: Name
    limit: Limit = 20
    as_of: AsOf | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Named:
        words = self.query.casefold().split()
        with call.reading(self.dataset, call.clocks(self.as_of)) as reading:
            graph = reading.graph
            every = graph.rows(rows.Entity, rows.ALL_ENTITIES)  # aliases too
            named = (row for row in every if all(word in row.name.casefold() for word in words))
            found = {kept.id: kept for row in named if (kept := graph.entity(row.id))}
            best = nsmallest(self.limit, found.values(), key=lambda row: (len(row.name), row.name))
            briefs = [entity_brief(graph, row) for row in best]
            return Named(seq=reading.seq, entities=briefs, more=len(found) - len(best))


class QuickWorklist(Maintain, frozen=True, kw_only=True):
    """The part of the worklist that a large store can show at once."""

    tool = "quick_worklist"
    surveys = False


class Asked(Result, kw_only=True):
    period: tuple[Micros, Micros] | None


class AskedPeriod(Read[Asked], frozen=True, kw_only=True):
    """The time that a recall asks about, by `valid_at` or else by a date in its query."""

    tool = "asked_period"

    query: str = ""
    valid_at: ValidAt | None = None

    def run(self, call: Call) -> Asked:
        dates = dates_in(self.query, call.now)
        period = call.clocks(None, self.valid_at).valid_at or (dates.period if dates else None)
        return Asked(seq=0, period=(period.start, period.end) if period else None)


class Places(Result, kw_only=True):
    places: dict[str, list[str]]


class LogPlaces(Read[Places], frozen=True, kw_only=True):
    """Where each agent's logs are looked for."""

    tool = "log_places"

    def run(self, call: Call) -> Places:
        machine = this_machine(call.workspace)
        return Places(seq=0, places={agent: machine.possible_places(agent) for agent in AGENTS})


class LongSearch(SearchSessions, frozen=True):
    """A search with room for more hits than an agent could read."""

    hits_max = RESULTS_MAX


PAGE_READS: dict[str, type[Read[Result]]] = {
    **{each.tool: each for each in (FindEntities, QuickWorklist, AskedPeriod, LogPlaces)},
    "long_search": LongSearch,
}
