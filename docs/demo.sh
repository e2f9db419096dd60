#!/bin/sh
# Mnemolog's main job, on a small repository in a scratch home folder. `make demo` runs it.
set -eu
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT

# Only the model's cache is the real one.
export HF_HOME="${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface}" HOME="$scratch"
for name in $(env | grep -Eo '^(XDG|MNEMOLOG|GIT|CLAUDE|CODEX|CURSOR|GEMINI|COPILOT|OPENCODE|PI|QWEN|GOOSE|CLINE|KILO|AIDER)[A-Z_]*'); do
    [ "$name" = MNEMOLOG_MODEL ] || unset "$name"
done
git config --global user.name Ines
git config --global user.email ines@example.com

step() {
    printf '\n# %s\n$ %s\n' "$1" "$2"
    eval "$2"
}

git init -q "$scratch/shop"
cd "$scratch/shop"
printf '# Shop\n\n## Refunds\n\nCustomers get their money back within fourteen days.\n' >README.md
printf 'def total(lines):\n    return sum(round(each, 2) for each in lines)\n' >invoice.py
git add .
git commit -q -m 'Move jobs to Dramatiq' -m 'Celery lost jobs whenever a worker restarted.'

# An earlier conversation, as Claude Code logs it.
log="$HOME/.claude/projects/shop/earlier.jsonl"
mkdir -p "${log%/*}"
logged() {
    turn=$((${turn:-0} + 1))
    printf '{"type":"%s","uuid":"%s","sessionId":"earlier","cwd":"%s","timestamp":"2026-03-02T09:00:00Z","message":{"role":"%s","content":[%s]}}\n' \
        "$1" "$turn" "$PWD" "$1" "$2" >>"$log"
}
ran() {
    logged assistant '{"type":"tool_use","id":"call","name":"Bash","input":{"command":"'"$1"'"}}'
    logged user '{"type":"tool_result","tool_use_id":"call","is_error":'"$2"',"content":"'"$3"'"}'
}
ran 'make test' true 'Exit code 1\nOperationalError: could not connect to server at 10.0.0.7:5432'
ran 'docker compose up -d db' false 'Started'
ran 'make test' false '41 passed'

step "Learn the repository. The first time fetches the embedding model (23 MB)." \
    "mnemolog learn --wait"
step "Nothing has been remembered yet, and it answers." \
    "mnemolog recall 'how many days until a refund'"
step "Its history answers too." \
    "mnemolog recall 'why did we stop using Celery'"
step "An error brings up what mended it in an earlier conversation." \
    "mnemolog fix 'OperationalError: could not connect to server at 127.0.0.1:6543'"
step "Remember what is written down nowhere." \
    "mnemolog remember 'Round each line, not the total: the auditors require it.' -e invoice.py:2"
step "An agent opens that file. Its host runs this hook, and passes the warning on." \
    "echo '{\"tool_name\": \"Read\", \"tool_input\": {\"file_path\": \"invoice.py\"}}' | mnemolog hook tool | grep -o -- '- note[^]]*]'"
git clone -q . ../teammate
step "Publish it, for review like any code." \
    "mnemolog publish --all && git add .mnemolog && git commit -q -m 'Remember how invoices round'"
step "A teammate pulls, and has it with no set-up." \
    "(cd ../teammate && git pull -q && mnemolog list)"
step "A system has one owner at a time." \
    "mnemolog ontology functional owned_by"
step "What changes over time is a fact." \
    "mnemolog remember 'billing:System --owned_by--> Ines:Person' --valid-from 2025-01"
step "The owner changes." \
    "mnemolog remember 'billing --owned_by--> Mara:Person' --valid-from 2026-03"
step "Recall gives what holds now." \
    "mnemolog recall 'who is responsible for billing'"
step "Or what held then." \
    "mnemolog recall 'who owned billing' --valid-at 2025-06"
step "Every change is an event." \
    "mnemolog history billing"
step "The events form a hash chain." \
    "mnemolog verify"
