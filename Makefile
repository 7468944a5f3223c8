# PYTHON is any Python 3.11 or later. ARGS go to the dashboard or to pytest.
PYTHON ?= $(firstword $(foreach name,python3 python3.13 python3.12 python3.11,$(shell \
	$(name) -c 'import sys; sys.version_info >= (3, 11) and print("$(name)")' 2>/dev/null)))
BIN := .venv/bin
LOWEST := .venv/lowest
# Every dependency is used by one of these, which take about two minutes.
LOWEST_TESTS := tests/lowest tests/test_dependencies.py tests/read tests/export \
	tests/embed/test_reference.py tests/kernels/test_caching.py tests/store/test_archive.py \
	tests/store/test_marks.py tests/ui/test_server.py tests/ui/test_listing.py \
	tests/detectors/test_seeding.py
# The tests start a PostgreSQL of their own. If there is none, it comes from Debian or conda-forge.
HAS_POSTGRES = $(BIN)/python -m tests.read.postgres
CONDA = $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
# pip leaves this out of an editable install, and Python may be set never to write bytecode.
COMPILE = $(BIN)/python -m compileall -q outlier_app
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: run embed test test-lowest lint postgres

run: .venv/has-app
	$(BIN)/outlier-app $(ARGS)

# Adds what pictures and the meaning of texts need.
embed: .venv/has-embed

test: .venv/has-test postgres
	$(BIN)/pytest --numprocesses 2 --dist loadfile -rs $(ARGS)

# The second install adds the test tools, and keeps the versions that the first one chose.
test-lowest: .venv/has-lowest postgres
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--requirements pyproject.toml --extra umap --extra dask --extra embed --extra sql
	$(BIN)/uv pip install --quiet --python $(LOWEST) --editable '.[test]'
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/kernels \
		$(LOWEST)/bin/pytest --numprocesses 2 -rs $(LOWEST_TESTS) $(ARGS)

# Root cannot run the server, and another account may not reach a copy in this folder.
postgres: | $(BIN)/pip
	$(HAS_POSTGRES) || $(if $(and $(CONDA),$(SUDO)), \
		$(CONDA) create --yes --quiet --prefix .venv/postgres --channel conda-forge postgresql, \
		{ $(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq postgresql; })

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(or $(PYTHON),$(error Outlier App needs Python 3.11 or later)) -m venv .venv

.venv/has-app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	$(COMPILE)
	touch $@

.venv/has-embed .venv/has-test .venv/has-lowest .venv/has-lint: .venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	$(COMPILE)
	touch $@
