PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: all test test-sampled lint clean

all: $(READY)
	$(BIN)/fpgen build p751

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

# The tests start fpgen many times, and a container may forbid Python to save its bytecode.
# Those of one file share their builds, so one process takes them all.
test: $(READY)
	$(BIN)/python -m compileall -q fpgen
	$(BIN)/pytest -q -n auto --dist loadfile tests verify/released

# The cases of the quick tests that `make test` only samples, and the whole tutorial.
test-sampled: $(READY)
	$(BIN)/pytest -q -n auto -m 'sampled and slow'
	$(BIN)/pytest -q -m slow tests/test_manual.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf $(VENV) build dist

include $(wildcard mk/*.mk)
