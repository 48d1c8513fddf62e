# Needs only Python 3.11 or newer. Everything is installed into .venv.

# Without cached bytecode, every process that the tests start compiles the project again.
unexport PYTHONDONTWRITEBYTECODE

PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PYTEST := $(BIN)/python -m pytest -n auto --dist worksteal
SLOW := bd or browser or end_to_end or simulation or slow
SOURCES := pyproject.toml constraints.txt
# The shell leaves the ~ of REPO=~/code/app as it is.
FOLDER = $(if $(filter ~/%,$(firstword $(REPO))),$(subst ^~,$(HOME),^$(REPO)),$(REPO))

.PHONY: run test test-all lint bench lock

run: .venv/has-product
	$(BIN)/stalework serve --port $(PORT) $(if $(REPO),"$(FOLDER)",--demo) $(ARGS)

test: .venv/has-test
	$(PYTEST) -m 'not ($(SLOW))' $(ARGS)

test-all: .venv/has-test
	$(PYTEST) $(ARGS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint templates --lint
	$(BIN)/lint-imports
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && export STALEWORK_HOME="$$home" && \
		$(BIN)/python manage.py makemigrations --check --dry-run && $(BIN)/mypy

bench: .venv/has-test
	$(BIN)/python -m benchmarks $(ARGS)

lock:
	uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 \
		--all-extras pyproject.toml -o constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Stalework needs Python 3.11 or newer. Try: make PYTHON=python3.12" >&2; exit 2; }
	$(PYTHON) -m venv .venv

.venv/has-product: $(SOURCES) | $(BIN)/pip
	$(INSTALL) -e .
	@touch $@

.venv/has-%: $(SOURCES) | $(BIN)/pip
	$(INSTALL) -e '.[$*]'
	@touch $@
