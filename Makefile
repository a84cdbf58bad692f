PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: demo test test-engines lint setup

# Status 1 means findings, which are this example's expected result. Any other failure stands.
demo: examples/flights/data/flights.csv | $(INSTALLED)
	$(BIN)/schemalint audit --config examples/flights/schemalint.toml || test $$? -eq 1

# The tests of HTML reports and graphs need chromium and dot on PATH, and skip without them.
test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not engines"

# Needs PostgreSQL, MariaDB and Java installed. The tests start their own servers.
test-engines: $(INSTALLED)
	$(BIN)/pytest -m engines

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check \
		--constraint constraints.txt --editable ".[probes,dev]"
	touch $@

examples/flights/data/flights.csv: examples/flights/build.py | $(INSTALLED)
	$(BIN)/python examples/flights/build.py

.DELETE_ON_ERROR:
