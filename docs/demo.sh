#!/bin/sh
# Mnemolog's main job in a scratch store. `make demo` runs it.
set -eu
MNEMOLOG_DATA_DIR=$(mktemp -d)
export MNEMOLOG_DATA_DIR
trap 'rm -rf "$MNEMOLOG_DATA_DIR"' EXIT

step() {
    printf '\n# %s\n$ %s\n' "$1" "$2"
    eval "$2"
}

step "A system has one owner at a time." \
    "mnemolog ontology functional owned_by"
step "Remember two facts, with evidence." \
    "mnemolog remember 'billing:System --owned_by--> Ines:Person' 'billing --uses--> PostgreSQL:Technology' --valid-from 2025-01 -e https://wiki.example.com/billing"
step "The owner changes." \
    "mnemolog remember 'billing --owned_by--> Mara:Person' --valid-from 2026-03"
step "Recall gives what holds now. The first one fetches the embedding model (23 MB)." \
    "mnemolog recall 'who is responsible for billing'"
step "Or what held then." \
    "mnemolog recall 'who owned billing' --valid-at 2025-06"
step "Every change is an event." \
    "mnemolog history billing"
step "Replay the log to see what was known after event 7." \
    "mnemolog replay --as-of @7"
step "The events form a hash chain." \
    "mnemolog verify"
