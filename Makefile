PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench bytecode

run: .venv/installed bytecode
	$(BIN)/clinal

test: .venv/installed-test bytecode
	OPENBLAS_THREAD_TIMEOUT=16 $(BIN)/pytest -n 2 --dist loadfile

bench: .venv/installed-test
	$(BIN)/python -m tests.benchmarks

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# pip does this for a wheel. Without it, a Python that may not write bytecode compiles Clinal at every start.
bytecode: | $(BIN)/python
	$(BIN)/python -m compileall -q analysis components

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e .
	touch $@

.venv/installed-%: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e ".[$*]"
	touch $@
