"""The multilingual model, and when it is suggested."""

from pathlib import Path

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.search.languages import language_of
from mnemolog.projections.embedding.model_name import MULTILINGUAL_MODEL
from support.agent_logs import claude_session
from support.cli import output_of
from support.hooks import context

LEAK = "The reconciler's heap grows until the pod runs out of memory and is killed."
ENGLISH = [
    LEAK,
    "Never edit a migration that has shipped.",
    "del os.environ[key] breaks var/log",
    "José moved the café in Zürich to a new host.",
    "Deploys happen on Tuesday mornings.",
]
GERMAN = [
    "Die Rechnungen werden jede Nacht an die Bank geschickt.",
    "Wir ändern keine Migration, die schon ausgeliefert ist.",
    "Der Cache läuft auf einem eigenen Server.",
    "Vor dem Release muss Ines zustimmen.",
    "Bitte die Tests nicht anfassen.",
]
SUGGESTION = "rebuild --model multilingual"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        *((text, "english") for text in ENGLISH),
        (GERMAN[0], "german"),
        ("¿Dónde está la base de datos de billing?", "spanish"),
        ("Gdzie są przechowywane kopie zapasowe użytkowników?", "latin"),
        ("На каком языке написан SepaWriter?", "cyrillic"),
        ("billing 的增值税依赖哪家供应商？", "cjk"),
        ("gateway は何でデプロイされていますか？", "japanese"),
    ],
)
def test_the_language_of_a_text(text, language):
    assert language_of(text) == language


def test_a_question_or_a_prompt_in_another_language_finds_its_memory(
    multilingual_model, monkeypatch
):
    monkeypatch.delenv("MNEMOLOG_MODEL")
    for text in ENGLISH:
        Memory().remember(source_text=text)
    output_of("rebuild", "--model", "multilingual")
    found = Memory(model="Multilingual").recall(
        "Warum wird der Container wegen Speichermangel beendet?"
    )
    assert (found.chunks[0].text, found.embedder) == (LEAK, MULTILINGUAL_MODEL)
    assert Memory().recall("Wie lange muss ein Ei kochen?").chunks == []
    assert LEAK in context("prompt", prompt="为什么容器总是因为内存不足被杀掉？")
    assert context("prompt", prompt="Schreib ein Gedicht über den Regen.") == ""


def suggestions():
    return [each for each in Memory().health().findings if each.code == "other_language"]


@pytest.mark.parametrize("where", ["memories", "prompts"])
def test_the_model_is_suggested_only_for_another_language(where, monkeypatch):
    def add(texts, name):
        if where == "prompts":
            claude_session(Path.home(), name, [("user", text) for text in texts], cwd=Path.cwd())
            return memory.reindex()
        return [memory.remember(source_text=text) for text in texts]

    memory = Memory()
    memory.remember(source_text="The project has begun.")
    monkeypatch.delenv("MNEMOLOG_MODEL")
    add([*ENGLISH, GERMAN[0]], "first")
    assert suggestions() == [] and SUGGESTION not in output_of("setup")
    add(GERMAN[1:], "second")
    (finding,) = suggestions()
    assert where in finding.message and finding.fix.endswith(SUGGESTION) and not finding.serious
    assert finding.fix in output_of("setup")
    monkeypatch.setenv("MNEMOLOG_MODEL", "none")
    assert suggestions() == []
