"""An invented web shop's memory, for tests and screenshots of the pages.

To look at it: `cd tests; python -m support.showcase FOLDER`, and run the line that it prints.
"""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path

from mnemolog.commands import Memory
from support import agent_logs
from support.clock import Clock
from support.facts import arguments_for, tell

SYSTEMS = """
billing:System --depends_on--> ledger-db:System
billing --uses--> Stripe:Technology
billing --uses--> Python:Technology
checkout:System --depends_on--> billing
checkout --depends_on--> inventory:System
checkout --uses--> Redis:Technology
storefront:System --depends_on--> checkout
storefront --depends_on--> search:System
storefront --uses--> TypeScript:Technology
search --uses--> OpenSearch:Technology
inventory --uses--> Kafka:Technology
notifications:System --uses--> Kafka
ledger-db --uses--> PostgreSQL:Technology
auth:System --uses--> Redis
storefront --depends_on--> auth
invoice worker:Component --part_of--> billing
retry queue:Component --part_of--> billing
cart:Component --part_of--> checkout
"""
PEOPLE = """
Ines:Person --member_of--> Payments:Organization
Tomas:Person --member_of--> Payments
Priya:Person --member_of--> Platform:Organization
Kofi:Person --member_of--> Platform
Mei:Person --member_of--> Growth:Organization
checkout --owned_by--> Tomas
search --owned_by--> Mei
auth --owned_by--> Kofi
inventory --owned_by--> Priya
"""
LATER = """
EU launch:Project --depends_on--> billing
EU launch --led_by--> Mei
VAT rules:Concept --applies_to--> invoice worker
double charge:Issue --affects--> retry queue
idempotency keys:Decision --resolves--> double charge
March outage:Event --caused_by--> double charge
ledger-db --hosted_in--> Frankfurt:Place
"""
OWNERS = [("2025-09-01", "Ines"), ("2026-01-12", "Tomas"), ("2026-04-20", "Priya")]
STEPS = [
    ("run the tests", "build the image", {"condition": "all tests pass"}),
    ("build the image", "deploy to staging", {"advice": "Tag it with the commit."}),
    ("deploy to staging", "deploy to production", {"pitfall": "Migrate ledger-db first."}),
    ("deploy to staging", "roll back", {"condition": "the smoke test fails"}),
]
INCIDENT = [
    ("user", "Some customers were charged twice last night. Can you find out why?"),
    ("reasoning", "A timeout followed by a retry would explain two charges."),
    ("assistant", "I'll start with how the retry queue calls Stripe."),
    ("call", "Read", {"file_path": "billing/retry.py"}),
    ("result", "def retry(charge):\n    return stripe.Charge.create(amount=charge.amount)"),
    ("assistant", "Each retry makes a new charge, since it sends no idempotency key."),
    ("user", "Add one, and a test for the timeout."),
    ("call", "Edit", {"file_path": "billing/retry.py", "new_string": "idempotency_key=charge.id"}),
    ("result", "The file has been updated."),
    ("call", "Bash", {"command": "pytest tests/test_retry.py"}),
    ("result", "7 passed in 0.84s"),
    ("assistant", "The charge's id is now its idempotency key, so a retry is harmless."),
]
FOLLOW_UP = [
    ("user", "Did the retry fix hold overnight?"),
    ("call", "Bash", {"command": "billing-report --duplicates --since yesterday"}),
    ("result", "0 duplicates in 18,204 charges"),
    ("assistant", "Yes: no double charge among 18,204. I'll draft the refunds next."),
]
VAT = [
    ("user", "Add VAT to invoices for the EU launch."),
    ("call", "shell", {"command": "rg -n total billing/invoice.py"}),
    ("result", "41:    total = sum(line.amount for line in lines)"),
    ("assistant", "VAT is now rounded for each line, and a retry of the invoice job reuses it."),
]


def fill(memory, clock, home):
    """`clock` is the one that `memory` runs on. Billing passes from Ines to Tomas to Priya."""
    clock.set("2025-09-01T09:00:00")
    memory.declare_functional_relations(names=["owned_by"])
    _tell_all(memory, SYSTEMS, evidence="docs/architecture.md")
    billing = {"name": "billing", "description": "Charges cards and issues invoices."}
    memory.remember(entities=[billing | {"observations": ["Closes its books at 02:00 UTC."]}])
    _tell_all(memory, PEOPLE, evidence="CODEOWNERS")
    for (day, owner), then in zip(OWNERS, (_procedures, _incident, _loose_ends), strict=True):
        clock.set(f"{day}T10:30:00")
        tell(memory, f"billing --owned_by--> {owner}", valid_from=day, evidence="CODEOWNERS:12")
        clock.advance(days=50)
        then(memory, clock)
    _transcripts(home)
    memory.reindex()


def _tell_all(memory, lines, **details):
    memory.remember(**arguments_for(*lines.strip().splitlines(), **details))


def _procedures(memory, clock):
    for step, following, details in STEPS:
        tell(memory, f"{step}:Procedure --leads_to--> {following}:Procedure", **details)
    for number, outcome in enumerate(["succeeded", "succeeded", "failed", "succeeded"], 1):
        clock.advance(days=9)
        session = memory.session_start(session_id=f"release-{number}").session_id
        last = "roll back" if outcome == "failed" else "deploy to production"
        for step in ("run the tests", "build the image", "deploy to staging", last):
            text = f"Next for the billing release: {step}."
            memory.session_add_turn(session_id=session, role="assistant", text=text, position=step)
        if outcome == "failed":
            rule = "Never deploy billing on a Friday."
            memory.session_set_context(session_id=session, section="rules", content=rule)
        memory.session_end(session_id=session, outcome=outcome)
    lesson = {"title": "Migrate before deploying", "text": "Billing fails on an old schema."}
    memory.publish_lessons(lessons=[lesson | {"applies_to": ["billing"]}], session_id="release-3")


def _incident(memory, clock):
    memory.remember(
        **arguments_for(*LATER.strip().splitlines(), evidence="docs/incidents/march.md"),
        source_text="On 2 March billing charged 214 customers twice. The retry queue sent charges "
        "again after a Stripe timeout. Every charge now carries an idempotency key.",
        summary="Why billing charged twice in March",
        source="docs/incidents/march.md",
    )
    clock.advance(days=12)
    tell(memory, "search --owned_by--> Kofi", valid_from="2026-02-01", evidence="CODEOWNERS:20")


def _loose_ends(memory, clock):
    tell(memory, "notifications --uses--> Postgres:Technology")
    tell(memory, "invoice-workers:Component --uses--> Python")
    first = tell(memory, "cart --stored_in--> Redis", evidence="checkout/cart.py:18")
    second = tell(memory, "cart --stored_in--> PostgreSQL", evidence="docs/checkout.md")
    reason = "A cart has one store."
    memory.mark_contradiction(first_relation_id=first, second_relation_id=second, reason=reason)
    memory.remember(source_text="Refunds over 500 euros need a second approval from Payments.")
    tell(memory, "me:Person --prefers--> small pull requests:Concept", dataset="user")


def _transcripts(home):
    cwd, session = "/srv/shop", agent_logs.id_of("incident")
    sittings = [
        (INCIDENT[:6], datetime(2026, 3, 3, 8, 40, tzinfo=UTC)),
        (INCIDENT[6:], datetime(2026, 3, 3, 11, 5, tzinfo=UTC)),
        (FOLLOW_UP, datetime(2026, 3, 4, 9, 15, tzinfo=UTC)),
    ]
    records = [
        record | {"uuid": agent_logs.id_of(start, index)}
        for steps, start in sittings
        for index, record in enumerate(agent_logs.claude_records(session, steps, cwd, start))
    ]
    agent_logs.write_lines(agent_logs.claude_session(home, session, [], cwd), records)
    start = datetime(2026, 3, 6, 14, 0, tzinfo=UTC)
    agent_logs.codex_session(home, agent_logs.id_of("vat"), VAT, cwd, start)


def _main(folder):
    project = folder / "shop"
    project.mkdir(parents=True)
    settings = {
        "HOME": folder,
        "CLAUDE_CONFIG_DIR": folder / ".claude",
        "CODEX_HOME": folder / ".codex",
        "XDG_DATA_HOME": folder / ".local" / "share",
        "MNEMOLOG_DATA_DIR": folder / "data",
        "MNEMOLOG_PROJECT_DIR": project,
        "MNEMOLOG_MODEL": os.environ.get("MNEMOLOG_MODEL", "none"),
    }
    os.environ.update({name: str(value) for name, value in settings.items()})
    clock = Clock()
    fill(Memory(clock=clock), clock, folder)
    print(*(f"{name}={value}" for name, value in settings.items()), "mnemolog dashboard")


if __name__ == "__main__":
    _main(Path(sys.argv[1]).resolve())
