"""docs/reference/tools.md is what the declarations say."""

from mnemolog.cli.reference import reference
from support.prerequisites import REPOSITORY


def test_the_page_is_not_stale():
    page = (REPOSITORY / "docs/reference/tools.md").read_text(encoding="utf-8")
    assert page.splitlines() == reference(), "run `make reference`"


def test_it_gives_arguments_defaults_result_keys_and_verbs():
    page = "\n".join(reference())
    assert '- Takes `dataset`, **`text`**, `name="imported"`, `format` (' in page
    assert "- Gives `dataset`, `source_id`, `format`, `classes_found`, `types_added`\n" in page
    assert "| `ontology import FILE [--name] [--format]` |" in page
