"""The manual is true: its examples run, and its links lead somewhere."""

import re

import pytest

from support.examples import blocks, run_console, shell
from support.prerequisites import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@for_each([page for page in PAGES if blocks(page, "console")])
def test_commands_print_what_the_page_shows(page, real_model):
    ids = {}
    for block in blocks(page, "console"):
        run_console(block, ids)


def test_a_wrong_example_is_caught():
    with pytest.raises(AssertionError, match="the page says"):
        run_console("$ mnemolog recall billing\nFacts\n…\n", {})


def test_the_readmes_python_runs(real_model):
    [example] = blocks(PAGES[0], "python")
    names = {}
    exec(example, names)
    assert names["earlier"].facts


def test_the_demo_tells_its_story(real_model):
    output = shell(f"sh '{REPOSITORY}/docs/demo.sh' && echo finished")
    _, _, document, commit, fix, _, hook, _, pulled, *_, now, then, _, _ = output.split("\n# ")
    assert "[README.md:5]" in document and "Celery lost jobs" in commit
    assert "ran docker compose up -d db" in fix
    assert "Round each line" in hook and "Round each line" in pulled
    assert "--> Mara" in now and "--> Ines" not in now
    assert "--> Ines" in then and "--> Mara" not in then
    assert output.endswith("finished\n")


@for_each([*PAGES, REPOSITORY / "CHANGELOG.md"])
def test_links_lead_to_files_and_headings(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    paths = [page.relative_to(REPOSITORY) for page in PAGES[1:]]
    assert [path for path in paths if f"({path})" not in readme] == []


def test_each_guarantee_names_tests_that_exist():
    page = REPOSITORY / "docs/reference/guarantees.md"
    named = set(re.findall(r"`(test_\w+)`", page.read_text()))
    sources = "".join(path.read_text() for path in (REPOSITORY / "tests").rglob("test_*.py"))
    assert named and named - set(re.findall(r"def (test_\w+)", sources)) == set()
