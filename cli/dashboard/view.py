"""`view` writes the graph as one HTML file that needs nothing else."""

import re
from base64 import b64encode
from contextlib import nullcontext
from hashlib import sha256
from html import escape
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from ...commands.erasure.purge import undisturbed, views_folder
from ...commands.graph.explore import WHOLE_ROWS_MAX, Drawing, FactTerm, NodeRow
from ...commands.runtime.call import Call
from ...commands.runtime.dataset_view import DatasetView
from ...commands.runtime.operation import AsOf, Operation
from ...commands.runtime.results import DatasetResult
from ...commands.times.zones import Zone, local_zone
from ...ledger.errors import InvalidInput, StorageFailed, quoted
from ...ledger.events import Micros
from ...ledger.files import write_atomically

FILE_ROWS_MAX = 10_000
"""Of facts, and of entities besides the ends of those."""

_STATIC = Path(__file__).parent / "static"
_CYTOSCAPE = Path(__file__).parents[1] / "vendor" / "cytoscape" / "cytoscape.min.js"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function|const|class) (\w+))", re.MULTILINE)


class ViewData(Struct, kw_only=True):
    """The page holds this data as JSON, and `graph/file.js` reads it."""

    dataset: str
    seq: int
    now: Micros
    partial: bool
    ended: bool
    zone: Zone
    whole_rows_max: int = WHOLE_ROWS_MAX
    nodes: list[NodeRow]
    facts: list[FactTerm]


class ViewWritten(DatasetResult, kw_only=True):
    path: str
    entities: int
    facts: int
    partial: bool


class WriteView(Operation[ViewWritten], frozen=True, kw_only=True):
    """Write the graph to one HTML file."""

    tool = "view"

    out: str | None = None
    as_of: AsOf | None = None
    include_superseded: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> ViewWritten:
        dataset = call.dataset(self.dataset)
        path = self._target(call, dataset.name)
        # Held until the file is there, or it could appear just after an erasure had cleared up.
        with undisturbed(call.workspace, dataset) if dataset.store.exists() else nullcontext():
            contents = self._contents(call)
            try:
                write_atomically(path, page(contents).encode())
            except OSError as error:
                raise StorageFailed(
                    f"cannot write {path} ({error.strerror}); check its folder, free space and "
                    "permissions"
                ) from error
        cut = f"the file has only the newest part of the graph, with {len(contents.facts):,} facts"
        return ViewWritten(
            dataset=dataset.name,
            seq=contents.seq,
            path=str(path),
            entities=len(contents.nodes),
            facts=len(contents.facts),
            partial=contents.partial,
            warnings=[f"{cut}; `mnemolog dashboard` reaches all of it"] if contents.partial else [],
        )

    def _contents(self, call: Call) -> ViewData:
        _, point = call.locate(call.dataset(self.dataset), call.clocks(self.as_of))
        with call.reading(self.dataset) as present:
            past = point.instant if self.as_of else None
            state = call.narrowed(present.dataset, present.state.at(point.seq), past)
            view = DatasetView(present.dataset, state, point.instant, point.valid)
            call.place(view)
            view.find_log, view.decay = present.find_log, present.decay
            edges = list(islice(view.graph.edges(), FILE_ROWS_MAX + 1))
            entities = list(islice(view.graph.entities(), FILE_ROWS_MAX + 1))
            drawing = Drawing(view, present.graph)
            drawing.add(edges[:FILE_ROWS_MAX], entities[:FILE_ROWS_MAX])
        return ViewData(
            dataset=view.dataset,
            seq=point.seq,
            now=point.instant,
            partial=max(len(edges), len(entities)) > FILE_ROWS_MAX,
            ended=self.include_superseded,
            zone=local_zone(),
            nodes=list(drawing.nodes.values()),
            facts=drawing.facts,
        )

    def _target(self, call: Call, dataset: str) -> Path:
        if self.out is None:
            return views_folder(call.workspace) / f"{dataset}.html"
        try:
            path = Path(self.out).expanduser().resolve()
            plain = path.parent.is_dir() and (path.is_file() or not path.exists())
        except (OSError, ValueError, RuntimeError):
            path, plain = Path(), False
        if not plain or path.is_relative_to(call.workspace.data_dir):
            raise InvalidInput(
                f"cannot write {quoted(self.out)}; name a plain file in a folder that exists, "
                "outside the data folder"
            )
        return path


def page(contents: ViewData) -> str:
    style = "".join(_read(_STATIC / name) for name in ("style.css", "graph/graph.css"))
    scripts = (_read(_CYTOSCAPE), _bundle(_STATIC / "graph" / "file.js"))
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_hash, scripts))}; "
        f"style-src {_hash(style)}; img-src data:; base-uri 'none'; form-action 'none'"
    )
    # With no `<`, nothing stored can close the element or open a comment in it.
    data = re.sub(
        "[<\u2028\u2029]",
        lambda match: f"\\u{ord(match[0]):04x}",
        msgspec.json.encode(contents).decode(),
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(contents.dataset)} · Mnemolog</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<body class="graph-file">
<noscript>This page draws the graph with JavaScript. Switch that on to see it.</noscript>
<script type="application/json" id="contents">{data}</script>
<script>{scripts[0]}</script>
<script type="module">{scripts[1]}</script>
</html>
"""


def _bundle(entry: Path) -> str:
    """The dashboard's own modules as one script, each in a scope of its own."""
    linked: dict[Path, tuple[str, str]] = {}

    def link(path: Path) -> str:
        def imported(match: re.Match[str]) -> str:
            return f"const {match[1]} = {link((path.parent / match[2]).resolve())};"

        if path not in linked:
            source = _IMPORT.sub(imported, _read(path))
            names = ", ".join(name for _, name in _EXPORT.findall(source))
            body = _EXPORT.sub(r"\1", source)
            linked[path] = f"module{len(linked)}", f"{body}return {{ {names} }};"
        return linked[path][0]

    link(entry.resolve())
    return "".join(f"const {name} = (() => {{\n{body}\n}})();\n" for name, body in linked.values())


def _read(path: Path) -> str:
    return path.read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
