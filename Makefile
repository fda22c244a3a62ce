# `make demo` and `make test` need only Python 3.11 or later. They install the rest into .venv.
PYTHON ?= python3
BIN := .venv/bin
PYTEST_ARGS ?= -n auto

.PHONY: demo test lint generate lock

demo: .venv/installed-test
	$(BIN)/jamwatch demo

test: .venv/installed-test
	OMP_NUM_THREADS=1 $(BIN)/pytest $(PYTEST_ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the files that follow from the code: the settings page, the values schemas and the descriptor.
generate: .venv/installed-test
	$(BIN)/python -m helm.generate

# Rewrites the versions that the images and CI use, from those in .venv. PyTorch's build depends on the machine.
lock: .venv/installed-dev
	{ echo "# The versions that the images and CI use, on Python 3.11. \`make lock\` writes this file."; \
	  $(BIN)/pip freeze --exclude-editable --exclude torch; } > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed-test .venv/installed-dev: .venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -qq --disable-pip-version-check --editable '.[$*]' $(PINS)
	@touch $@
