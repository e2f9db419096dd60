PYTHON ?= python3
BIN := .venv/bin
# Otherwise hnswlib is compiled for this very processor.
export HNSWLIB_NO_NATIVE := 1

.PHONY: demo test lint reference clean

demo: .venv/.test
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh docs/demo.sh

test: .venv/.test
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

reference: .venv/.test
	$(BIN)/python -m mnemolog.cli.reference > .venv/reference.md
	mv .venv/reference.md docs/reference/tools.md

clean:
	rm -rf .venv .cache build *.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Mnemolog needs Python 3.11 or later: run make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.test .venv/.lint: .venv/.%: pyproject.toml | $(BIN)/python
	@echo "Installing into .venv (the first time takes a minute or two)"
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@$(BIN)/python -m compileall -q ledger projections commands mcp_server cli
	@touch $@
