"""How documents are cut into passages, and who owns what."""

import random

import pytest

from mnemolog.commands.learning.documents import passages_of, read_document
from mnemolog.commands.learning.owners import deciding, rules_in
from mnemolog.commands.learning.passages import PASSAGE_CHARS_MAX, document_passages

GUIDE = "# Guide\n\nFirst.\n\n## Café\n\nRun it:\n\n```sh\n# no heading\nmake\n```\n"
FORMS = {
    "a.md": GUIDE,
    "b.md": "Guide\n=====\nFirst.\n\nCafé\n----\nRun it:\n\n~~~\n# no heading\nmake\n~~~\n",
    "c.rst": "Guide\n*****\nFirst.\n\nCafé\n~~~~\nRun it:\n\n"
    ".. code:: sh\n   # no heading\n   make\n",
    "d.adoc": "= Guide\n\nFirst.\n\n== Café\n\nRun it:\n\n----\n# no heading\nmake\n----\n",
}
EXPECTED = [("Guide", "First.", 3, 3), ("Guide > Café", "Run it: # no heading make", 7, 11)]


def cut(name, text):
    return [(each.title, each.text, each.first, each.last) for each in passages_of(name, text)]


@pytest.mark.parametrize("name", FORMS)
def test_each_markup_gives_the_same_sections(name):
    assert cut(name, FORMS[name]) == EXPECTED


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_document_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "a.md").write_bytes(GUIDE.replace("\n", ending).encode(encoding))
    assert cut("a.md", read_document(tmp_path, "a.md")) == EXPECTED


def test_a_masked_key_moves_no_line(tmp_path):
    key = ["-----BEGIN PRIVATE KEY-----", *["MIIEvQ" * 10] * 30, "-----END PRIVATE KEY-----"]
    (tmp_path / "a.md").write_text("\n".join([*key, "# After", "Text."]))
    masked, after = cut("a.md", read_document(tmp_path, "a.md"))
    assert "MIIE" not in masked[1] and after == ("After", "Text.", 34, 34)


@pytest.mark.parametrize("seed", range(20))
def test_every_word_is_in_one_short_passage_that_cites_its_line(seed):
    rng, numbers = random.Random(seed), iter(range(10**6))
    lengths = rng.choices([0, 1, 8, 14, 400], [5, 2, 8, 8, 1], k=80)
    lines = [
        " ".join(f"w{next(numbers)}" + rng.choice(["", "", ".", ","]) for _ in range(length))
        for length in lengths
    ]
    passages = [*document_passages("a.md", "\n".join(lines))]
    assert [word for each in passages for word in each.text.split()] == " ".join(lines).split()
    for each in passages:
        assert len(each.text) <= PASSAGE_CHARS_MAX
        assert each.text in " ".join(" ".join(lines[each.first - 1 : each.last]).split())


OWNERS = """*  @all
*.js @web # and a comment
/api/ @core @ines
docs/* @writers
/api/free/
My\\ Files/ @bo
[Security] @guards
**/auth
"""


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("x.py", ["@all"]),
        ("lib/a.js", ["@web"]),
        ("api/a.js", ["@core, @ines"]),
        ("lib/api/a.py", ["@all"]),
        ("docs/a.md", ["@writers"]),
        ("docs/deep/a.md", ["@all"]),
        ("api/free/a.py", [""]),
        ("a/My Files/b", ["@bo"]),
        ("api/auth/a.py", ["@core, @ines", "@guards"]),
    ],
)
def test_the_last_rule_of_each_section_decides(path, owners):
    assert [rule.owners for rule in deciding(rules_in(OWNERS), path)] == owners


def test_headings_and_fences_are_read_as_a_code_host_does():
    text = " #\tSetup\n\n```\n```sh\n# no heading\n```\n\n  ## Use\n\nRun it.\n"
    assert [(each.title, each.text) for each in document_passages("a.md", text)] == [
        ("Setup", "```sh # no heading"),
        ("Setup > Use", "Run it."),
    ]
