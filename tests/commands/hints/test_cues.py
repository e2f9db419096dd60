"""Which cues a text implies, and which files, commands and errors match a cue."""

import pytest

from mnemolog.commands.hints.triggers import CommandTrigger, ErrorTrigger, FileTrigger
from mnemolog.projections.cues import Cue, implied_cues

TRIGGERS = {"file": FileTrigger, "command": CommandTrigger, "error": ErrorTrigger}


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        ("see src/db/pool.py:12, and the Makefile.", ["file src/db/pool.py", "file Makefile"]),
        ("repo://a/b.ts#L1-L9 reads .env", ["file a/b.ts", "file .env"]),
        ("first run npm run build, then `tox`", ["command npm build", "command tox"]),
        ("use `uv run pytest -x tests/`", ["file tests/", "command pytest"]),
        ("it dies of EADDRINUSE or TS2345", ["error EADDRINUSE", "error TS2345"]),
        ('it says "database is locked"', ["error database is locked"]),
        ("git status is slow, as is a ValueError in v1.2.3 of SHA256", []),
        ("https://example.com/docs/a.html and self.pool.close()", []),
    ],
)
def test_a_text_implies_the_paths_commands_and_errors_that_it_names(text, cues):
    assert [" ".join(cue) for cue in implied_cues(text)] == cues


@pytest.mark.parametrize(
    ("kind", "cue", "met", "passed_over"),
    [
        ("file", "*.sql", "db/migrations/001.SQL", "db/sql.py"),
        ("file", "migrations/", "db/migrations/a/001.sql", "db/migrations.py"),
        ("file", "src/**/*.{ts,tsx}", "src/App.tsx", "test/App.tsx"),
        ("file", "/README.md", "README.md", "docs/README.md"),
        ("file", "app/[id]/page.tsx", "app/[id]/page.tsx", "app/id/page.tsx"),
        ("file", "src\\db\\pool.py", "src/db/pool.py", "src/db/old_pool.py"),
        ("file", "{{cookiecutter.slug}}/", "a/{{cookiecutter.slug}}/b.py", "cookiecutter.slug/b"),
        ("file", "{src/api,lib/web}/a.py", "lib/web/a.py", "lib/api/a.py"),
        ("file", "*.xcodeproj", "App.xcodeproj/project.pbxproj", "App/project.pbxproj"),
        ("file", "caf\u00e9.md", "cafe\u0301.md", "cafe.md"),
        ("command", "scripts/go.sh", "bash scripts/go.sh prod", "git add scripts/go.sh"),
        ("command", "curl | sh", "curl -s x | sudo sh", "curl -s x | jq ."),
        ("command", "sudo", "sudo ls", "grep sudo log"),
        ("error", "exit code 137", "Exit code 137", "Exit code 1"),
        ("error", "数据库已锁定", "错误数据库已锁定请重试", "数据库已关闭"),
        ("command", "make test", "cd api && CI=1 make -j4 test | tail", "make lint; echo test"),
        ("command", "pytest", "bash -lc '.venv/bin/python3 -m pytest -q'", "grep pytest tox.ini"),
        ("command", "git push --force", "git push origin --force", "git push origin"),
        ("command", "npm run build", "npm build", "cat <<EOF\nnpm run build\nEOF"),
        ("error", "port 8080 already in use", "Error: Port 3000 is already in use.", "port in use"),
        ("error", "E0382", "error[E0382]: borrow of moved value", "error[E0383]"),
        ("error", "503", "HTTP 503 from the gateway", "HTTP 404 from the gateway"),
    ],
)
def test_a_stated_cue_is_found_by_its_key_and_matches(kind, cue, met, passed_over):
    trigger = TRIGGERS[kind](met)
    assert Cue(kind, cue).key in trigger.keys() and trigger.matches(cue, stated=True)  # noqa: SIM118
    assert not TRIGGERS[kind](passed_over).matches(cue, stated=True)
