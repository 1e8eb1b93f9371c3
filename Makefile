# Every target sets up what it needs, given Python 3.11+ and Rust.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PYO3_PYTHON := $(BIN)/python

RUST := Cargo.toml Cargo.lock $(shell find rust -name Cargo.toml -o -path '*/src/*.rs')
CORE := python/tugofwar/_core.abi3.so
# One environment may serve several checkouts in turn, so it notes which one it holds.
HOLDS := $(VENV)/.holds
ifneq ($(shell cat $(HOLDS) 2>/dev/null),$(CURDIR))
.PHONY: $(CORE)
endif

# `$(call step,Title) command` prints the title, and the command's output only if it fails.
step = @echo '$(1)...'; quietly() { output=$$("$$@" 2>&1) || { printf '%s\n' "$$output" >&2; exit 1; }; }; quietly
DEVELOP := env VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --locked

.PHONY: build demo test test-lowest lint docs bench

demo: build
	@echo 'Running the demo...'
	@$(BIN)/tugofwar demo

test: build $(VENV)/.extras $(VENV)/.group-test
	cargo test --locked -p tugofwar-core
	$(BIN)/pytest

# The dependencies are held to their lower bounds, and the test tools are the newest that fit them.
# Old releases call deprecated parts of their own dependencies, so those warnings are no errors here.
LOWEST := $(abspath $(VENV))-lowest
test-lowest: build
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --all-extras \
		pyproject.toml > $(LOWEST)/lowest.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) -r $(LOWEST)/lowest.txt --group test
	$(BIN)/uv pip install --quiet --python $(LOWEST) --no-deps --editable .
	$(LOWEST)/bin/python -m pytest -W ignore::DeprecationWarning $(ONLY)

lint: build $(VENV)/.extras $(VENV)/.group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml tugofwar._core
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings

# The pages of the API are made afresh, so that none is left of a name that has gone.
docs: build $(VENV)/.extras $(VENV)/.group-docs
	rm -rf docs/_build docs/reference/generated
	$(BIN)/sphinx-build --fail-on-warning --quiet docs docs/_build
	@echo 'The manual is in docs/_build/index.html'

bench: build $(VENV)/.extras $(VENV)/.group-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benches $(ONLY)

build: $(CORE)

$(CORE): $(RUST) pyproject.toml $(VENV)/.tools
	$(call step,Installing the dependencies and building the core) $(DEVELOP)
	@echo '$(CURDIR)' > $(HOLDS) && touch $@

$(VENV)/.extras: pyproject.toml $(VENV)/.tools
	$(call step,Installing the extras) $(DEVELOP) --extras torch,plot,review,dask
	@touch $@

$(VENV)/.group-%: pyproject.toml $(VENV)/.tools
	$(call step,Installing the $* tools) $(BIN)/pip install --group $*
	@touch $@

$(VENV)/.tools:
	$(call step,Making the environment in $(VENV)) $(PYTHON) -m venv $(VENV)
	$(call step,Installing the build tools) $(BIN)/python -m pip install 'pip>=25.1' 'maturin>=1.9.4,<2'
	@touch $@
