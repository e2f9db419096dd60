"""An index's files are checked before Tantivy maps them, since it never reads its own checksums."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from ..file_checks import Watch, checksum, is_sealed, seal

_SEARCHED = ("term", "idx", "fast", "fieldnorm")
_READ_ON_OPENING = ("pos", "store")

_TRAILER = struct.Struct("<II")  # the footer's size, and a magic number
_FOOTER_BYTES_MAX = 1_000


class _Deletes(Struct):
    opstamp: int


class _Segment(Struct):
    segment_id: str
    deletes: _Deletes | None = None


class _Meta(Struct):
    segments: list[_Segment]


class _Footer(Struct):
    crc: int


def check(folder: Path, *, trust_seals: bool = True) -> Watch:
    """Raises `ValueError` for damage, as Tantivy does. Watches the files that a search reads."""
    try:
        found = [(path, _checked(path, trust_seals)) for path in _files(folder)]
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ValueError(f"{Path(error.filename).name} is missing") from error
    return Watch(each for each in found if not each[0].endswith(_READ_ON_OPENING))


def mirror(folder: Path, copy: Path) -> None:
    """Make `copy` an index that can be written to. Segments never change, so links will do."""
    for path in _files(folder):
        (copy / Path(path).name).symlink_to(path)
    for name in ("meta.json", ".managed.json"):
        (copy / name).write_bytes((folder / name).read_bytes())


def _files(folder: Path) -> Iterator[str]:
    """Those of the last commit. A killed writer may have left others, half written."""
    (folder / ".managed.json").stat()  # without it, Tantivy would never delete a file again
    try:
        meta = msgspec.json.decode((folder / "meta.json").read_bytes(), type=_Meta)
    except msgspec.DecodeError as error:
        raise ValueError("meta.json cannot be decoded") from error
    for segment in meta.segments:
        stem = f"{folder}/{segment.segment_id.replace('-', '')}"
        yield from (f"{stem}.{suffix}" for suffix in _SEARCHED + _READ_ON_OPENING)
        if segment.deletes:
            yield f"{stem}.{segment.deletes.opstamp}.del"


def _checked(path: str, trust_seals: bool) -> os.stat_result:
    status = os.stat(path)  # noqa: PTH116
    if trust_seals and is_sealed(status):
        return status
    if not _matches_footer(Path(path), status.st_size):
        raise ValueError(f"{Path(path).name} does not match its checksum")
    seal(path)
    return Path(path).stat()


def _matches_footer(path: Path, size: int) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, size - _FOOTER_BYTES_MAX))
        end = file.read()
    try:
        length = _TRAILER.unpack(end[-_TRAILER.size :])[0] + _TRAILER.size
        footer = msgspec.json.decode(end[-length : -_TRAILER.size], type=_Footer)
    except (struct.error, msgspec.DecodeError, UnicodeDecodeError):
        return False
    return length <= size and checksum(path, size - length) == footer.crc
