PYTHON ?= python3
BIN := .venv/bin

.PHONY: crawl test test-all lint bench

# URLS reaches the command through the environment, so that the shell never reads a URL.
export DOCS_URLS := $(value URLS)$(value URL)
crawl: .venv/core
	@$(BIN)/scrapy crawl docs -a urls="$$DOCS_URLS" $(ARGS)

# More workers than two cores need, since many tests wait for a slow or refusing site.
test: .venv/dev
	$(BIN)/pytest -n 3 --dist worksteal -m "not service"

test-all: test .venv/rerank
	$(BIN)/pytest -n auto -m service

bench: .venv/dev benchmarks/.venv/peers
	$(BIN)/python -m compileall -q docsrag
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/core: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	@touch $@

.venv/dev: .venv/core
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e ".[dev]"
	@touch $@

.venv/rerank: .venv/dev
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e ".[rerank]"
	@touch $@

benchmarks/.venv/peers: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv benchmarks/.venv
	benchmarks/.venv/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
