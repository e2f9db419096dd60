"""This module finds the table in a CSV or TSV file: its separator, its header and its rows."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice

from msgspec import Struct

from ....ledger.errors import InvalidInput, quoted
from ...runtime.limits import TEXT_CHARS_MAX
from ..json_text import FILE_BYTES_MAX
from ..plan import STEPS_MAX, ImportPlan

TITLE_LINES_MAX = 100
COLUMNS_MAX = 16_384
"""As many as a spreadsheet has."""
HEADER_CHARS_MAX = 200_000
LINES_MAX = STEPS_MAX
LINE_CHARS_MAX = 4 * TEXT_CHARS_MAX
_DIRECTIONS = {"directed", "undirected", "mutual"}
_SEPARATORS = ",;\t|"
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b"
_RULE = re.compile(r":?-{3,}:?")

Columns = Mapping[str, Sequence[str]]
"""Each column's other names, the best first. Its own is the best, unless it is among them."""

_Record = tuple[str, list[str]]


class TableRow(Struct, frozen=True):
    where: str
    cells: dict[str, str]
    """By our name for the column. Empty ones are left out."""


def find_table(
    text: str, columns: Columns, required: Sequence[str], plan: ImportPlan
) -> list[TableRow] | None:
    """`None` if no line near the top is anything like the header."""
    csv.field_size_limit(max(csv.field_size_limit(), FILE_BYTES_MAX))  # ours names the line
    _check_lines(text, plan)
    top = [line[:HEADER_CHARS_MAX].rstrip("\n") for line in islice(_lines(text), TITLE_LINES_MAX)]
    stated = re.match(r'\s*"?sep=(.)', text, re.IGNORECASE)
    nearly: tuple[int, set[str]] | None = None
    for number, line in enumerate(top, 1):
        for separator in (stated[1] if stated else "") + _SEPARATORS:
            header = _cells_of(line, separator)[: COLUMNS_MAX + 1]
            missing = set(required) - set(_named(header, columns).values())
            if not missing:
                if len(header) > COLUMNS_MAX or len(line) == HEADER_CHARS_MAX:
                    cause = f"over {COLUMNS_MAX:,} columns or {HEADER_CHARS_MAX:,} characters"
                    raise plan.refusal(f"line {number}", f"the header has {cause}; remove some")
                for above, title in enumerate(top[: number - 1], 1):
                    if sum(map(bool, _cells_of(title, separator))) >= len(required):
                        plan.ignore("it stands above the header", f"line {above}")
                body = "".join(text.split("\n", number)[number:])
                return _Table(header, number, columns, required, plan).rows(body, separator)
            if len(missing) == 1:
                nearly = nearly or (number, missing)
    if nearly:
        cause = f"the header has no column {nearly[1].pop()}; add it, or give a column that name"
        raise plan.refusal(f"line {nearly[0]}", cause)
    return None


def _lines(text: str) -> Iterator[str]:
    """`io.StringIO` would copy the text at four bytes a character."""
    return (line[0] for line in re.finditer(r".+\n?|\n", text))


def _check_lines(text: str, plan: ImportPlan) -> None:
    """Before any cell is looked at, so that a file which is far too large is refused at once."""
    at = 0
    while len(text) - at > LINE_CHARS_MAX:
        if (end := text.rfind("\n", at, at + LINE_CHARS_MAX + 1)) < 0:
            line = text.count("\n", 0, at) + 1
            cause = f"it has over {LINE_CHARS_MAX:,} characters; check that it is the right file"
            raise plan.refusal(f"line {line}", cause)
        at = end + 1
    if text.count("\n") > LINES_MAX:
        raise InvalidInput(f"{plan.file} has over {LINES_MAX:,} lines; split it")


def _cells_of(line: str, separator: str) -> list[str]:
    if separator == '"' or separator not in line:
        return []
    return _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))


def _cell(cells: list[str], at: int) -> str:
    return cells[at] if at < len(cells) else ""


def _trimmed(cells: list[str]) -> list[str]:
    return [cell.strip(_PADDING) for cell in cells]


@lru_cache(maxsize=1_024)
def _plain(name: str) -> str:
    """`Valid From`, `validFrom` and `valid_from (date)` are one name."""
    return re.sub(r"\(.*|[\W_]", "", name.casefold())


def _named(header: list[str], columns: Columns) -> dict[int, str]:
    """A column goes by its best name in the header: beside `source`, `from` is not the source."""
    places_of, found = defaultdict[str, list[int]](list), dict[int, str]()
    for at, cell in enumerate(header):
        places_of[_plain(cell)].append(at)
    for column, others in columns.items():
        for name in map(_plain, others if column in others else (column, *others)):
            places = [at for at in places_of[name] if at not in found]
            if places:
                found |= dict.fromkeys(places, column)
                break
    return found


class _Table:
    def __init__(
        self,
        header: list[str],
        line: int,
        columns: Columns,
        required: Sequence[str],
        plan: ImportPlan,
    ) -> None:
        self._header, self._line, self._plan = header, line, plan
        self._columns, self._required = columns, required

    def rows(self, body: str, separator: str) -> list[TableRow]:
        records = [each for each in self._records(body, separator) if self._is_data(*each)]
        usual = Counter(len(cells) for _, cells in records).most_common(1)
        width = len(self._header)
        for where, cells in records:
            # Empty cells at the end are harmless only if that is how the file writes every row.
            if any(cells[width:]) or len(cells) > max(width, usual[0][0]):
                raise self._plan.refusal(
                    where,
                    f"it has {len(cells)} cells and the header has {width}; put double quotes "
                    f"round a cell that holds {quoted(separator)}",
                )
        named = self._name_columns(records)
        return [
            TableRow(where, {c: cells[at] for at, c in named.items() if _cell(cells, at)})
            for where, cells in records
        ]

    def _name_columns(self, records: list[_Record]) -> dict[int, str]:
        plan, where, directions = self._plan, f"line {self._line}", self._directions(records)
        header = ["" if at == directions else name for at, name in enumerate(self._header)]
        named = _named(header, self._columns)
        if directions is not None and (missing := set(self._required) - set(named.values())):
            name, column = quoted(self._header[directions]), missing.pop()
            cause = f"{name} holds only directions, as in Gephi; add a column {column}"
            raise plan.refusal(where, f"{cause}, or give this one that name")
        for column, count in Counter(named.values()).items():
            if count > 1:
                raise plan.refusal(where, f"{count} columns are {column}; keep one")
        in_use = {at for _, cells in records for at, cell in enumerate(cells) if cell}
        for at, name in enumerate(header):
            if at in named or at == directions:
                continue
            filled = at in in_use
            if filled and (column := _named([name], self._columns).get(0)):
                rival = next(place for place, each in named.items() if each == column)
                both = " and ".join(quoted(header[place]) for place in sorted((at, rival)))
                raise plan.refusal(where, f"{both} could both be {column}; rename or remove one")
            if name or filled:
                detail = quoted(name) if name else f"column {at + 1}"
                plan.ignore("the column is not known", where, detail)
        return named

    def _directions(self, records: list[_Record]) -> int | None:
        """The place of Gephi's `Type`, which says whether an edge has a direction."""
        places = (at for at, name in enumerate(self._header) if _plain(name) == "type")
        for at in islice(places, 2):  # one may be the relation, and a third is refused
            kinds = {where: kind for where, cells in records if (kind := _cell(cells, at).lower())}
            if kinds and set(kinds.values()) <= _DIRECTIONS:
                for where in (where for where, kind in kinds.items() if kind != "directed"):
                    self._plan.change("an undirected edge runs from source to target", where)
                return at
        return None

    def _is_data(self, where: str, cells: list[str]) -> bool:
        if cells and cells[0].startswith("#") and not any(cells[1:]):
            self._plan.ignore("it is a comment", where)
            return False
        ruled = all(map(_RULE.fullmatch, filter(None, cells)))
        return not ruled and cells != self._header

    def _records(self, body: str, separator: str) -> list[_Record]:
        # Spaces after a closing quote are padding, but the reader would take them for a fault.
        unpadded = re.sub(rf'" ++(?={re.escape(separator)}|$)', '"', body, flags=re.MULTILINE)
        line = 0
        for text in (body, unpadded):
            found: list[_Record] = []
            line = self._line + 1
            try:
                for cells, lines_read in _parsed(text, separator):
                    if len(cells) > COLUMNS_MAX:
                        cause = f"it has over {COLUMNS_MAX:,} cells; check that it is a table"
                        raise self._plan.refusal(f"line {line}", cause)
                    if any(cells):
                        found.append((f"line {line}", _trimmed(cells)))
                    line = self._line + lines_read + 1
            except csv.Error:
                continue
            return found
        raise self._plan.refusal(
            f"line {line}",
            'a double quote is not closed where its cell ends; quote the whole cell, and write "" '
            "for each quote inside it",
        )


def _parsed(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    return ((cells, reader.line_num) for cells in reader)
