PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run demo test lint format bench docs dashboards lock

run: $(VENV)/.run
	@$(BIN)/kairos up

demo: $(VENV)/.run
	@$(BIN)/kairos demo

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 4 --dist worksteal --quiet

# The seed is fixed because mypy's inference can depend on it.
lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONHASHSEED=1 $(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

bench: $(VENV)/.dev
	$(BIN)/python -m tests.benchmarks

docs: $(VENV)/.dev
	$(BIN)/python -m tests.support.reference

dashboards: $(VENV)/.dev
	$(BIN)/python -m grafana

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev --output-file requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Kairos needs Python 3.11 or later; try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements-dev.txt --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.run
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt
	@touch $@
