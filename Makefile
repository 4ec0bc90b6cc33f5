BIN = .venv/bin
IS_SUPPORTED = import sys; sys.exit(sys.version_info[:2] != (3, 15))
PYTHON = $(shell for name in python3 python3.15; do \
	$$name -c '$(IS_SUPPORTED)' 2>/dev/null && echo $$name && break; done)
# Wheels only: a missing one fails in seconds, instead of after a long compilation.
INSTALL = $(BIN)/pip install --quiet --only-binary :all: --editable '.[dev]'

.PHONY: run test check soak bench setup venv lock

run: setup
	$(BIN)/evalcalc serve $(ARGS)

test: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -ra $(ARGS)

check: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

soak: setup
	$(BIN)/pytest tests/deployment/slow tests/browser/test_accessibility.py --capture no --verbose -ra $(ARGS)

bench: setup
	$(BIN)/python -m tests.performance $(ARGS)

setup:
	@$(BIN)/python -c 'import pip; $(IS_SUPPORTED)' 2>/dev/null || $(MAKE) --silent venv
	@$(MAKE) --silent .venv/ready

# Replaces .venv, but only if there is a supported Python to replace it with.
venv:
	@$(or $(PYTHON),$(error evalcalc needs Python 3.15, as python3 or python3.15 on PATH)) \
		-m venv --clear .venv

.venv/ready: pyproject.toml constraints.txt
	@echo "Installing evalcalc into .venv"
	$(INSTALL) --constraint constraints.txt
	touch $@

# Moves every dependency to its newest allowed version.
lock: venv
	$(INSTALL)
	$(BIN)/pip freeze --exclude-editable > constraints.txt
