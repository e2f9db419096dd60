"""What memory volunteers for a prompt, and when it keeps silent."""

import random
import shutil
import subprocess
import sys

import pytest

from mnemolog.commands import LessonInput
from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.hints.hint_log import HINTS_MAX
from mnemolog.commands.hints.passages import PASSAGE_CHARS_MAX
from mnemolog.commands.hints.word_index import UNINDEXED_EVENTS_MAX
from mnemolog.commands.runtime.call import Call
from support.facts import arguments_for, tell
from support.hints import hints

STORAGE = "billing:System --stores_data_in--> Postgres:Technology"
ASKED = "Why does billing keep its invoices in Postgres?"
LESSON = LessonInput(
    "Drain first",
    "Empty the Kafka topic before repartitioning.",
    applies_to=["notifier"],
    entity_types={"notifier": "System"},
)


@pytest.fixture
def ask(clock):
    return lambda prompt: hints(Call(open_workspace(clock=clock)), prompt)


@pytest.fixture
def shown(ask):
    return lambda prompt: [hint.text for hint in ask(prompt)]


@pytest.fixture
def small(memory):
    tell(memory, STORAGE)
    tell(memory, "RetryScheduler:Component --part_of--> mailer:System", description="Runs hourly")
    tell(memory, "api:System --written_in--> Go:Technology", description="Tests run in a new file")


def rule(memory, content, **more):
    return memory.session_set_context(session_id="s", section="rules", content=content, **more)


def test_a_fact_comes_with_its_description_and_evidence(memory, ask):
    id = tell(memory, STORAGE, description="Invoices\nand plans", evidence="https://wiki/db")
    text = "billing stores data in Postgres: Invoices and plans [https://wiki/db]"
    assert [(hint.kind, hint.id, hint.text) for hint in ask(ASKED)] == [("fact", id, text)]


@pytest.mark.parametrize(
    ("prompt", "start"),
    [
        ("what database is behind billing?", "billing"),
        ("retry_scheduler hangs, can you look?", "RetryScheduler"),
        ("any clue?\n```\n  at RetryScheduler.run (mailer/jobs.kt:12)\n```", "RetryScheduler"),
    ],
)
def test_three_facts_are_enough(small, shown, prompt, start):
    assert [text.split()[0] for text in shown(prompt)] == [start]


@pytest.mark.parametrize(
    "prompt",
    ["", "yes, go on", "Go and run the tests in the new file", "retry that", "```", "\ud83d \0"],
)
def test_everyday_words_bring_nothing(small, shown, prompt):
    assert shown(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "starts"),
    [
        ("who owns billing?", ["billing"]),
        ("I'm about to change billing, who should review?", ["billing"]),
        ("can I deploy this on Friday?", ["Never"]),
        ("add partitions to the Kafka topic", ["Drain"]),
        ("write a haiku", []),
        ("who are you?", []),
    ],
)
def test_one_item_of_each_kind_is_enough(memory, shown, prompt, starts):
    tell(memory, "billing:System --owned_by--> Ines:Person")
    rule(memory, "Never deploy on Fridays.")
    memory.publish_lessons(lessons=[LESSON])
    assert [text.split()[0] for text in shown(prompt)] == starts


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("I'm about to change search, who should review?", ["search owned by noor"]),
        ("where is search?", ["search hosted in oslo"]),
        ("what is search written in?", ["search written in go"]),
        ("why is the cache so slow today?", ["cache runs on redis"]),
        ("cache the result of this function", []),
        ("implement binary search", []),
        ("who wrote this, and where?", []),
    ],
)
def test_bare_facts_with_everyday_names(memory, shown, prompt, expected):
    facts = [f"search:System --calls--> {name}:System" for name in ("api", "db", "web", "auth")]
    facts += [f"{name}:System --owned_by--> sam:Person" for name in ("api", "db", "web", "auth")]
    facts += [
        "search:System --owned_by--> noor:Person",
        "search:System --hosted_in--> oslo:Place",
        "search:System --written_in--> go:Technology",
        "cache:System --runs_on--> redis:Technology",
    ]
    memory.remember(**arguments_for(*facts))
    assert shown(prompt) == expected


def test_a_question_gets_its_answer_and_a_bare_name_its_few_facts(memory, shown):
    tell(memory, STORAGE)
    tell(memory, "billing:System --owned_by--> Ines:Person")
    assert shown("who owns billing?") == ["billing owned by Ines"]
    assert len(shown("look at billing")) == 2


def test_a_fact_may_end_at_a_note(memory, shown):
    memory.remember(source_text="Ship Friday.", note_key="plan")
    tell(memory, "plan --concerns--> billing:System")
    assert shown("what concerns billing?") == ["plan concerns billing"]


def test_a_name_alone_does_not_bring_a_crowd(memory, shown):
    memory.remember(**arguments_for(*(f"billing:System --calls--> s{n}:System" for n in range(6))))
    assert shown("look at billing") == []


def test_no_memory_gives_no_hint_and_leaves_no_file(shown, data_dir):
    assert shown(ASKED) == []
    assert not data_dir.exists()


def test_chinese_needs_no_spaces(memory, shown):
    rule(memory, "发布之前必须备份订单数据库。")
    assert shown("我想今天发布，订单数据库要动吗") == ["发布之前必须备份订单数据库。"]
    assert shown("帮我把这个函数的数据打印一下") == []


def test_user_is_read_too_and_other_datasets_are_not(memory, ask):
    rule(memory, "Install packages with pnpm.", dataset="user")
    rule(memory, "Install packages with pnpm, offline.", dataset="other")
    assert [(h.kind, h.dataset) for h in ask("pnpm install fails")] == [("rule", "user")]


def test_each_part_of_a_prompt_gets_its_hint(small, memory, shown):
    rule(memory, "Install packages with pnpm.")
    assert len(shown("Install the Postgres driver for billing with pnpm")) == 2


def test_what_was_said_twice_is_shown_once(memory, shown):
    for dataset in (None, "user"):
        rule(memory, "Install packages with pnpm.", dataset=dataset)
    assert shown("pnpm install fails") == ["Install packages with pnpm."]


@pytest.mark.parametrize("prompt", ["repartition the Kafka topic", "speed up the notifier"])
def test_a_lesson_is_found_by_its_text_or_its_subject(memory, ask, prompt):
    id = memory.publish_lessons(lessons=[LESSON]).published[0].id
    text = f"Drain first: {LESSON.text}"
    assert [(hint.kind, hint.id, hint.text) for hint in ask(prompt)] == [("lesson", id, text)]


def test_a_lesson_is_shown_as_it_now_reads(memory, shown):
    memory.publish_lessons(lessons=[LESSON])
    assert shown("repartition the Kafka topic")
    memory.publish_lessons(lessons=[LessonInput(LESSON.title, "Pause the Kafka topic.")])
    assert shown("repartition the Kafka topic") == ["Drain first: Pause the Kafka topic."]
    memory.forget(entity=LESSON.title)
    assert shown("repartition the Kafka topic in the notifier") == []


def test_a_retired_rule_is_not_shown(memory, shown):
    entry = rule(memory, "Install packages with pnpm.").entry_id
    assert shown("pnpm install fails")
    rule(memory, "", retire_entry_id=entry)
    assert shown("pnpm install fails") == []


def test_a_fact_is_shown_only_while_it_holds(memory, clock, shown):
    tell(memory, STORAGE, valid_from="2027-01-01", valid_to="2028-01-01")
    for year, count in ((2026, 0), (2027, 1), (2028, 0)):
        clock.set(f"{year}-07-01T00:00:00")
        assert len(shown(ASKED)) == count


def test_a_forgotten_fact_is_not_shown(memory, shown):
    id = tell(memory, STORAGE)
    assert shown(ASKED)
    memory.forget(relation_id=id)
    assert shown(ASKED) == []


def test_many_former_values_do_not_hide_the_present_one(memory, shown):
    memory.declare_functional_relations(names=["owned_by"])
    for year in range(1995, 2026):
        tell(memory, f"billing:System --owned_by--> crew{year}:Person", valid_from=f"{year}-01-01")
    assert shown("who owns billing?") == ["billing owned by crew2025"]


def test_both_sides_of_a_contradiction_are_marked(memory, ask):
    ids = [tell(memory, f"billing:System --owned_by--> {name}:Person") for name in ("Ana", "Bo")]
    memory.mark_contradiction(first_relation_id=ids[0], second_relation_id=ids[1], reason="one")
    marked = [(f"billing owned by {name}", ("contested",)) for name in ("Ana", "Bo")]
    assert sorted((hint.text, hint.flags) for hint in ask("who owns billing?")) == marked


def test_hints_are_few_and_short(memory, shown):
    facts = [f"billing:System --stores_data_in--> Postgres {n}:System" for n in range(9)]
    memory.remember(**arguments_for(*facts, description="Invoices. " * 150))
    assert [len(text) for text in shown(ASKED)] == [
        pytest.approx(PASSAGE_CHARS_MAX, 0.1)
    ] * HINTS_MAX


def test_the_named_entity_is_found_among_many_like_it(memory, shown):
    facts = [f"cart-worker-{n}:System --calls--> cart-queue-{n + 1}:System" for n in range(300)]
    memory.remember(**arguments_for(*facts))
    assert shown("cart-worker-7 is slow, why?")[0] == "cart-worker-7 calls cart-queue-8"


@pytest.mark.parametrize("shape", ["{0}\n{1}", "{1}\n{0}", "```\n{1}\n```\n{0}\n```\n{1}\n```"])
def test_a_huge_paste_does_not_drown_the_request(small, shown, shape):
    chance = random.Random(1)
    paste = "\n".join(f"at frame_{chance.getrandbits(32):x} line {n}" for n in range(4_000))
    assert shown(shape.format(ASKED, paste)) == ["billing stores data in Postgres"]


def test_the_latest_writes_are_seen_without_being_indexed(small, memory, shown):
    def lag():
        workspace = open_workspace()
        dataset = workspace.dataset(workspace.default_dataset)
        index = dataset.indexes.fulltext()
        return dataset.store.head().seq - index.checkpoint(dataset.store.runner.folder(index)).seq

    assert shown(ASKED)
    rule(memory, "Install packages with pnpm.")
    assert shown("pnpm install fails") == ["Install packages with pnpm."]
    assert lag() == 2
    facts = [f"host{n}:System --calls--> gateway:System" for n in range(UNINDEXED_EVENTS_MAX)]
    memory.remember(**arguments_for(*facts))
    assert shown("pnpm install fails") == ["Install packages with pnpm."]
    assert lag() == 0


def test_a_lost_index_is_built_again(small, shown, data_dir):
    before = shown(ASKED)
    (folder,) = data_dir.glob("datasets/*/projections/fulltext.*")
    shutil.rmtree(folder)
    assert shown(ASKED) == before != []


def test_with_no_vectors_no_model_is_loaded(small, monkeypatch):
    monkeypatch.delenv("MNEMOLOG_MODEL")
    program = f"""if True:
        import sys
        from mnemolog.commands.bootstrap import open_workspace
        from mnemolog.commands.hints.prompt_hints import Call, prompt_hints
        call, heavy = Call(open_workspace()), "numpy onnxruntime hnswlib tokenizers pydantic"
        found = prompt_hints(call, {ASKED!r}, [call.dataset().name])
        print(len(found.hints), set(heavy.split()) & set(sys.modules))
    """
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "1 set()\n", run.stderr
