"""The `confirm_published` operation says that a memory holds for the code as it now is."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta, structs

from ...ledger.errors import InvalidInput, NotFound, quoted
from ..project.evidence import Checkout, Digest
from ..runtime.call import Call
from ..runtime.operation import Operation
from .folder import Malformed, listing_of, read_file, write_files
from .memory_file import evidence_parts, parse, text_of
from .publish import FileRow, FilesWritten
from .selection import by_id
from .status import status_of


class ConfirmPublished(Operation[FilesWritten], frozen=True, kw_only=True):
    """Say that published memories still hold: their files get the digests of the lines that their
    evidence points at now. Each is named by its file or its id."""

    tool = "confirm_published"
    over_mcp = False

    memories: Annotated[Sequence[str], Meta(min_length=1)]

    def run(self, call: Call) -> FilesWritten:
        top = call.workspace.working_tree
        files, code = listing_of(top).files(), Checkout(top, top, call.git_seconds)
        paths = dict.fromkeys(_path_of(call, each, files) for each in self.memories)
        contents: dict[str, bytes | None] = {}
        for path in paths:
            try:
                file = parse(text_of(read_file(top, path)))
                fresh = (new for line in file.evidence for new in _confirmed(code, line))
                if (evidence := tuple(dict.fromkeys(fresh))) != file.evidence:
                    contents[path] = structs.replace(file, evidence=evidence).encode()
            except Malformed as error:
                raise InvalidInput(f"{path} is not confirmed: {error}") from None
        write_files(top, contents)
        return FilesWritten(
            dataset=call.workspace.project_dataset,
            seq=0,
            files=[FileRow(path=path, change="changed") for path in contents],
            unchanged=len(paths) - len(contents),
        )


def _path_of(call: Call, given: str, files: dict[str, int]) -> str:
    for path in (call.project_files.relative(given), given):
        if path in files:
            return path
    if "/" not in given:
        with call.reading(call.workspace.project_dataset) as view:
            version = status_of(view, by_id(view, given)).version
        if version and version.path in files:
            return version.path
    raise NotFound(f"{quoted(given)} is no published memory; give its file or its id")


def _confirmed(code: Checkout, line: str) -> Iterator[str]:
    cited, place, hash = evidence_parts(line)
    if place:
        checks = code.checks([Digest(hash, place, cited)])
        cited = str(checks[0].place if checks else place)
    digests, warnings = code.digests([cited])
    if warnings:
        cause = warnings[0].rpartition("later: ")[2]
        raise Malformed(f"{cited} cannot be followed ({cause}); point the file at other lines")
    places = digests.get(cited, "").partition("\n\n")[0].splitlines()
    if not places or (" " in cited and not place):  # words stay, beside the places that they cite
        yield cited
    for each in places:
        digest, _, pointer = each.partition(" ")
        yield f"{pointer} @{digest}"
