"""What the readers share: streaming lines, and cleaning text."""

import base64
import hashlib
import json
import random

import pytest

from mnemolog.commands.transcripts.readers import claude, jsonl
from mnemolog.commands.transcripts.readers.content import (
    call_files,
    call_text,
    plain,
    split_prompt,
    time_of,
)
from mnemolog.commands.transcripts.readers.protocol import UnreadableLog
from support.agent_logs import claude_records, claude_session
from support.reading import bad_lines_in, batches_of, messages_in, texts_in


def log_of(*prompts):
    records = claude_records("s1", [("user", prompt) for prompt in prompts])
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


@pytest.fixture
def read(scratch_home):
    path = claude_session(scratch_home, "s1", [])

    def read(data, after=()):
        path.write_bytes(data)
        return batches_of(claude, scratch_home, path, after[-1].cursor if after else None)

    return read


def test_a_log_cut_at_any_byte_is_read_once(read):
    data = log_of("café", "a\u2028b")
    whole = messages_in(read(data))
    assert [(message.line, message.text) for message in whole] == [(1, "café"), (2, "a\u2028b")]
    for cut in range(len(data)):
        first = read(data[:cut])
        both = first + read(data, after=first)
        assert (messages_in(both), bad_lines_in(both)) == (whole, [])


def test_a_whole_last_record_needs_no_newline(read):
    assert texts_in(read(log_of("one").rstrip())) == ["one"]


@pytest.mark.parametrize("changed", [0, -1])
def test_a_rewritten_log_is_read_again(read, changed):
    prompts = ["old"] * 30
    first = read(log_of(*prompts))
    assert read(log_of(*prompts), after=first) == []
    assert texts_in(read(log_of("old"), after=first)) == ["old"]
    prompts[changed] = "new"
    assert texts_in(read(log_of(*prompts), after=first)) == prompts


def test_batches_are_bounded_and_each_cursor_resumes(read):
    data = log_of(*["word " * 120_000] * 5)
    batches = read(data)
    assert [len(batch.messages) for batch in batches] == [2, 2, 1]
    assert read(data, after=batches[:1]) == batches[1:]
    assert b"word" not in batches[0].cursor


def test_bad_and_overlong_lines_are_counted_and_skipped(read, monkeypatch):
    monkeypatch.setattr(jsonl, "LINE_BYTES_MAX", 5000)
    batches = read(b"{}\nnonsense\n" + b"[" * 4000 + b"\n" + log_of("x " * 9000, "kept"))
    assert bad_lines_in(batches) == [1, 2, 3, 4]
    assert [(message.line, message.text) for message in messages_in(batches)] == [(5, "kept")]


def test_odd_encodings_do_no_harm(read):
    data = log_of("one", "HALF", "BYTE").replace(b"HALF", rb"a\ud83d").replace(b"BYTE", b"b\xff")
    batches = read(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"))
    assert (texts_in(batches), bad_lines_in(batches)) == (["one", "a\ufffd", "b\ufffd"], [])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_is_refused(read, encoding):
    with pytest.raises(UnreadableLog, match="UTF-16"):
        read(log_of("one").decode().encode(encoding))


def test_base64_goes_but_hashes_and_paths_stay():
    data = random.Random(1).randbytes(601)
    assert plain(f"see {base64.b64encode(data).decode()} here") == "see [base64] here"
    assert plain(f"see\n{base64.encodebytes(data).decode()}here") == "see\n[base64]\nhere"
    assert plain("url(data:image/png;base64,AAAA) x") == "url([base64]) x"
    hashes = "\n".join(hashlib.sha256(bytes(n)).hexdigest() for n in range(9))
    for text in (hashes, "/src/Main/java" * 30, "重试" * 300):
        assert plain(text) == text


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("<system-reminder>x</system-reminder>\nfix it", ["fix it"]),
        ("fix <mnemolog-memory>\nx\n</mnemolog-memory> it", ["fix", "it"]),
        ("what is <system-reminder> for?", ["what is <system-reminder> for?"]),
        (
            "<command-name>/fix</command-name>\n<command-args>the retry</command-args>",
            ["the retry"],
        ),
        ("# AGENTS.md instructions\n<INSTRUCTIONS>x</INSTRUCTIONS>\nfix it", ["fix it"]),
        ("# Files mentioned by the user:\na.py\n## My request for Codex:\nfix it", ["fix it"]),
        ("Base directory for this skill: /s", []),
        ("<image name=[Image #1]>", []),
    ],
)
def test_a_prompt_is_split_from_its_wrappers(text, typed):
    assert [part for part, injected in split_prompt(text) if not injected] == typed


def test_a_call_reads_as_its_values():
    assert call_text("Edit", {"old": "a\nb", "all": True, "at": [{"n": 3}]}) == "Edit\na\nb\n3"


@pytest.mark.parametrize(
    ("name", "arguments", "files"),
    [
        ("Edit", {"file_path": "../a.py"}, ["/a.py"]),
        ("Grep", {"path": "src"}, []),
        (
            "apply_patch",
            "*** Begin Patch\n*** Update File: a.py\n*** Move to: b",
            ["/w/a.py", "/w/b"],
        ),
        ("exec", r'patch("*** Begin Patch\n*** Add File: a.py\n+x")', ["/w/a.py"]),
        ("shell", {"command": ["sh", "-c", "sed -n '1,9p' a.py"], "workdir": "/x"}, ["/x/a.py"]),
        ("Bash", {"command": "cat a b | wc && head -n 5 c"}, ["/w/a", "/w/b", "/w/c"]),
        ("Bash", {"command": "cd src && cat a.py"}, []),
    ],
)
def test_the_files_of_a_call(name, arguments, files):
    assert list(call_files(name, arguments, "/w")) == files


def test_times():
    same = ["2026-01-02T03:04:05Z", "2026-01-02T04:04:05+01:00", "2026-01-02T03:04:05"]
    assert {time_of(v) for v in [*same, 1767323045, 1767323045000]} == {1767323045_000000}
    assert {time_of(v) for v in ["soon", None, True, -1, 1e300]} == {None}
