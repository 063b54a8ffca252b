PYTHON ?= python$(shell cat .python-version)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := $(CURDIR)/.venv/bin
MODEL ?= $(or $(firstword $(wildcard models/champion demo/models/champion)),rice)

.PHONY: install demo monitor test lint tools

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# In a workspace of its own: DVC writes lock files that git must not ignore, and they differ between machines.
demo: install
	$(BIN)/ricecount init demo
	test -d demo/data || $(BIN)/ricecount sample demo/data
	cd demo && $(BIN)/dvc repro
	cd demo && $(BIN)/ricecount count prepared/test --model champion --out results
	@echo
	@echo "Next, after 'source .venv/bin/activate' and 'cd demo':"
	@echo "  results/overlays/                   the counted frame, with its dots"
	@echo "  dvc metrics show                    each model's test figures"
	@echo "  ricecount runs                      runs, curves and registered models, in MLflow"
	@echo "  ricecount serve --model champion    the portal and the REST service"

monitor: install
	.ci/tools prometheus
	$(BIN)/ricecount monitor --model $(MODEL) $(ARGS)

tools: install
	.ci/tools prometheus chromium

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint tools
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)
