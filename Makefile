# Each target sets up what it needs in .venv, on Debian or Ubuntu with Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-docs test-long test-windows fuzz planted-faults check

demo: .venv/installed
	$(BIN)/giveway demo

test: .venv/installed-dev
	scripts/install-system-packages
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-long: .venv/installed-recipe
test-docs test-long: test-%: .venv/installed-dev
	scripts/install-system-packages
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m $*

test-windows: .venv/installed-dev
	$(BIN)/python scripts/windows/check.py

fuzz: .venv/installed-dev
	scripts/install-system-packages
	$(BIN)/pytest --numprocesses 2 hil_tests/test_fuzz.py -k survives --fuzz-frames 1000000 -rP

planted-faults: .venv/installed-dev
	scripts/install-system-packages
	$(BIN)/python -m hil_tests.planted

check: .venv/installed-dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/python firmware/typing/check.py

.venv/made:
	scripts/make-venv $(PYTHON) .venv
	touch $@

.venv/installed: pyproject.toml constraints.txt | .venv/made
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/made
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/installed

# Only the test of the manual's Stable-Baselines3 recipe needs these.
.venv/installed-recipe: .venv/installed-dev
	$(INSTALL) torch stable-baselines3 supersuit
	touch $@
