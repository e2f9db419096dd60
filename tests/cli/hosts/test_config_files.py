"""The editors change what they are asked to, and undo it to the byte."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mnemolog.cli.hosts.config_files.document import Malformed
from mnemolog.cli.hosts.config_files.json_document import JsonDocument
from mnemolog.cli.hosts.config_files.toml_document import TomlDocument

ENTRY = {"command": '/a b/"é"\\/mnemolog', "args": ["serve"], "env": {"A": "1"}}
OURS = ("mcp_servers", "mnemolog")
seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)

gaps = st.lists(
    st.sampled_from([" ", "\n", "\r\n", "\t", "\n    ", '// a, "b} \n', "/* ] // , */"]), max_size=3
).map("".join)
texts = st.sampled_from(["a", "http://b", "/* c */", ",]", '"\\', "é\u2028"])
scalars = st.one_of(texts, st.sampled_from([None, True, 1, -2.5]))
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


def spelt(draw, value):
    """Any of the ways in which JSONC can write the value."""
    if isinstance(value, dict):
        members = [f"{json.dumps(k)}{draw(gaps)}:{spelt(draw, v)}" for k, v in value.items()]
    elif isinstance(value, list):
        members = [spelt(draw, each) for each in value]
    else:
        return draw(gaps) + json.dumps(value, ensure_ascii=False)
    inner = ",".join(draw(gaps) + member + draw(gaps) for member in members)
    inner += draw(st.sampled_from(["", ","])) if members else ""
    return draw(gaps) + ("{%s}" if isinstance(value, dict) else "[%s]") % (inner + draw(gaps))


@seeded
@given(st.data(), st.lists(values, max_size=3), st.sampled_from(["", "\ufeff"]))
def test_json_additions_are_undone_to_the_byte(data, items, bom):
    text = bom + spelt(data.draw, {"list": items}) + data.draw(gaps)
    document = JsonDocument(text)
    before = document.source(("list",))
    document.put(("list", len(items)), ENTRY)
    document.put(("new", "inner"), ENTRY)
    assert document.value == {"list": [*items, ENTRY], "new": {"inner": ENTRY}}

    document = JsonDocument(document.text)
    document.remove(("list", len(items)))
    document.remove(("new",))
    if not items:
        document.tidy(("list",), before)
    assert document.text == text


@seeded
@given(st.data(), st.lists(scalars, min_size=1, max_size=4))
def test_removing_any_json_member_keeps_the_others_and_the_comments(data, items):
    document = JsonDocument(text := spelt(data.draw, {"list": items}))
    index = data.draw(st.integers(0, len(items) - 1))
    document.remove(("list", index))
    assert document.value == {"list": items[:index] + items[index + 1 :]}
    for comment in ("// a,", "/* ]"):
        assert document.text.count(comment) == text.count(comment)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"a":1}', '{"a":1,"b":[2]}'),
        ('{"a": 1}\n', '{"a": 1, "b": [2]}\n'),
        ('{\r\n\t"a": 1\r\n}', '{\r\n\t"a": 1,\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}'),
        ('{\n "a": 1 // why\n}', '{\n "a": 1, // why\n "b": [\n  2\n ]\n}'),
        ('{\n "a": 1,\n}', '{\n "a": 1,\n "b": [\n  2\n ],\n}'),
        ("// none yet", '// none yet\n{\n  "b": [\n    2\n  ]\n}\n'),
    ],
)
def test_json_is_added_in_the_files_own_style(before, after):
    document = JsonDocument(before)
    document.put(("b",), [2])
    assert document.text == after


@pytest.mark.parametrize("text", ["{,}", '{"a": [,]}', '{"a": 1,,}', "{} {}", "{} /* open", "[]"])
def test_what_is_not_a_jsonc_object_is_refused(text):
    with pytest.raises(Malformed, match=r"^line 2: "):
        JsonDocument(f"// first\n{text}")


TOML_HEADS = ["", "# mine\n", 'model = "o"  # why\n\n\n', 'mcp_servers.dotted.command = "x"\n']
TOML_TABLES = [
    '[mcp_servers.other]\ncommand = "x"\n',
    '[projects."/a b"]\n  trust = "yes"\n# a last word\n',
    "[[list]]\nof = [\n  [1],\n]\n\n",
]


@seeded
@given(
    st.sampled_from(TOML_HEADS),
    st.lists(st.sampled_from(TOML_TABLES), unique=True),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.booleans(),
)
def test_toml_additions_are_undone_to_the_byte(head, tables, newline, bom, ended):
    text = head + "".join(tables)
    text = bom + (text if ended else text.rstrip("\n")).replace("\n", newline)
    document = TomlDocument(text)
    document.put(OURS, ENTRY)
    assert document.text.startswith(text)
    assert tomllib.loads(document.text.lstrip("\ufeff"))["mcp_servers"]["mnemolog"] == ENTRY
    document.put((*OURS, "command"), "/moved/mnemolog")
    document.put((*OURS, "env", "B"), "2")

    document = TomlDocument(document.text)
    document.remove(OURS)
    assert document.text == text


def test_the_comment_above_the_next_toml_table_outlives_ours():
    document, later = TomlDocument("a = 1\n"), "\n# Mine.\n[b]\nc = 2\n"
    document.put(OURS, ENTRY)
    document = TomlDocument(document.text + later)
    document.remove(OURS)
    assert document.text == "a = 1\n" + later


@pytest.mark.parametrize("table", ["{}", "{ }", '{a={b="c"}}', '{ a = { b = "c" } }  # mine'])
def test_an_inline_toml_table_takes_our_entry_and_gives_it_back(table):
    document = TomlDocument(text := f"mcp_servers = {table}\n")
    document.put(OURS, ENTRY)
    assert tomllib.loads(document.text)["mcp_servers"]["mnemolog"] == ENTRY
    document = TomlDocument(document.text)
    document.remove(OURS)
    assert document.text == text
