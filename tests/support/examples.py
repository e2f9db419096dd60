"""Runs the examples in a Markdown page.

In a `console` block, `$` starts a command and what follows is its output. `…` stands for any text.
Times, the login name and the dataset's name may differ. An id in a page stands for whatever id
the first command to print it gave, so later commands can use it.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

_ID = r"\b[0-9a-f]{16}\b"
_VARYING = {
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": r"[\d-]{10} [\d:]{8}",
    r"sam via": r".+ via",
    r"shop-48c30dd3": r"[\w.-]+",
}
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Sam"), ("EMAIL", "sam@example.invalid"))
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def run_console(block, ids):
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, expected = re.split(r"(?<!\\)\n", step, maxsplit=1)
        if moved := re.search(r" && cd (\w+)$", command):
            assert shell(command) == expected
            os.chdir(moved[1])
            continue
        output = shell(re.sub(_ID, lambda id: ids.get(id[0], id[0]), command))
        match = re.fullmatch(_pattern(expected, ids), output)
        assert match, f"$ {command}\n--- the page says\n{expected}--- it printed\n{output}"
        ids.update({name.removeprefix("id"): id for name, id in match.groupdict().items()})


def shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["sh", "-c", command],
        env=_IDENTITY | os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=120,
    ).stdout


def _pattern(expected, ids):
    seen = set()

    def translate(piece):
        if piece in ("…\n", "…"):
            return r"(?:.*\n)*?" if piece == "…\n" else r".*?"
        if piece in ids:
            return ids[piece]
        if re.fullmatch(_ID, piece):
            group = f"(?P=id{piece})" if piece in seen else f"(?P<id{piece}>{_ID})"
            seen.add(piece)
            return group
        varying = (actual for shown, actual in _VARYING.items() if re.fullmatch(shown, piece))
        return next(varying, re.escape(piece))

    pieces = re.split(f"(^…\n|…|{_ID}|{'|'.join(_VARYING)})", expected, flags=re.MULTILINE)
    return "".join(map(translate, pieces))
