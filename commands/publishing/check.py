"""The `check_published` operation checks the files against each other and against the code.

It reads them into a ledger in memory, so it needs no store and finds what any clone would.
"""

from collections.abc import Iterator

from ...ledger.secrets import Masker
from ...projections.checkouts import derived_id, holdings_of
from ...projections.graph import rows
from ...projections.graph.rows import FileVersion
from ...projections.state import State
from ..project.evidence import Checkout, Digest
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.operation import Read
from ..runtime.results import Result
from .folder import Malformed, Problem, listing_of, read_file
from .memory_file import MemoryFile, evidence_parts, parse, text_of
from .recording import Recorder, Version


class Checked(Result, kw_only=True):
    ok: bool
    files: int
    problems: list[Problem]


class CheckPublished(Read[Checked], frozen=True, kw_only=True):
    """Check the files in `.mnemolog/` for evidence that has changed or gone, conflicts, mistakes
    and secrets. It needs no store and no model."""

    tool = "check_published"
    over_mcp = False

    def run(self, call: Call) -> Checked:
        top = call.workspace.working_tree
        listing, code = listing_of(top), Checkout(top, top, 60.0)
        problems, texts, versions = [*listing.problems], dict[str, str](), list[Version]()
        for path in (paths := listing.files()):
            try:
                texts[path] = text = text_of(read_file(top, path))
                problems += _secrets(path, text)
                versions.append(Version(derived_id(path, text), path, file := parse(text)))
            except Malformed as error:
                problems.append(error.at(path))
            else:
                problems += _evidence(code, path, text, file)
        for path, field, cause in (*_clashes(versions), *_disputes(call, versions)):
            problems.append(Problem(path, _line_of(texts[path], f"\n{field}:", after=1), cause))
        return Checked(seq=0, ok=not problems, files=len(paths), problems=sorted(problems))


def _line_of(text: str, part: str, after: int = 0) -> int:
    place = text.find(part)
    return 1 if place < 0 else text.count("\n", 0, place + after) + 1


def _secrets(path: str, text: str) -> Iterator[Problem]:
    masker = Masker(keep_lines=True)
    if (masked := masker.text(text)) != text:
        lines = enumerate(zip(text.split("\n"), masked.split("\n"), strict=False), 1)
        line = next((number for number, (old, new) in lines if old != new), 1)
        cause = f"it holds what looks like a secret ({', '.join(masker.found)})"
        yield Problem(path, line, f"{cause}; remove it and, if it was pushed, revoke it")


def _evidence(code: Checkout, path: str, text: str, file: MemoryFile) -> Iterator[Problem]:
    for cited, place, hash in map(evidence_parts, file.evidence):
        line = _line_of(text, cited)
        if place is None:  # it was written by hand, and only its presence can be checked
            for warning in code.digests([cited])[1]:
                cause = warning.rpartition("later: ")[2]
                yield Problem(path, line, f"its evidence {cited} cannot be followed: {cause}")
            continue
        match code.checks([Digest(hash, place, cited)]):
            case [check] if check.status == "changed":
                fix = f"if it still holds, run `mnemolog publish --confirm {path}`"
                yield Problem(path, line, f"its evidence has changed at {check.place}; {fix}")
            case [check] if check.status in ("missing", "unchecked"):
                fix = "point it at other lines, or remove the memory"
                yield Problem(path, line, f"its evidence {place} has gone; {fix}")
            case []:
                yield Problem(path, line, f"its evidence {place} is no file in the repository")
            case _:
                pass


def _clashes(versions: list[Version]) -> Iterator[tuple[str, str, str]]:
    """Two files may not give one id, or one name, to different things."""
    first: dict[tuple[str, ...], Version] = {}
    for each in versions:
        file = each.file
        named = "title" if file.kind == "lesson" else "name"
        for field, *key in (("id", file.id), (named, file.kind, getattr(file, named))):
            other = first.setdefault((field, *key), each) if key[-1] else each
            if other is not each and other.file.claim() != file.claim():
                yield (
                    each.path,
                    field,
                    f"it conflicts with {other.path}, which has the same {field}",
                )


def _disputes(call: Call, versions: list[Version]) -> Iterator[tuple[str, str, str]]:
    declared = {each.file.name for each in versions if each.file.kind == "relation"}
    concerned = [
        each for each in versions if each.file.kind == "relation" or each.file.relation in declared
    ]
    concerned += (v for v in versions if v.file.replaces and v.file.relation not in declared)
    state = State.empty()
    for each in concerned:
        Recorder(Draft("", state, call.now)).record(each)
    for pair in holdings_of(state, {each.id for each in concerned}).disputes:
        one, other = (state.graph.first(FileVersion, rows.FILES_BY_SUBJECT, id) for id in pair)
        assert one and other
        fix = f"give one a valid_from, remove one, or add `replaces: {one.memory}` here"
        yield other.path, "target", f"it conflicts with {one.path}, as only one can hold; {fix}"
