LINTERS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/clshim-dev/linters/bin
FILES = $(wildcard $(shell git ls-files --cached --others --exclude-standard))
# Scripts have no extension, so their first line tells their language.
scripts = $(shell awk '/^.!\/.*$(1)/ { print FILENAME } { nextfile }' $(FILES))
PYTHON = $(sort $(filter %.py,$(FILES)) $(call scripts,python))

.PHONY: demo test lint bench conformance drivers setup

demo:
	@scripts/install-packages gcc libc6-dev ocl-icd-opencl-dev opencl-c-headers pocl-opencl-icd
	cargo build --package test-drivers --example adreno --profile drivers
	cargo build --release --lib
	@scripts/demo

test: drivers
	cargo test --release

lint: setup
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- --deny warnings
	shellcheck --external-sources $(call scripts,sh$$)
	$(if $(PYTHON),$(LINTERS)/ruff check --no-cache $(PYTHON))
	$(if $(PYTHON),$(LINTERS)/ruff format --no-cache --check $(PYTHON))
	$(if $(PYTHON),$(LINTERS)/mypy --strict --scripts-are-modules --cache-dir target/mypy $(PYTHON))

bench: drivers
	cargo bench

conformance: drivers
	cargo build --release --lib
	python3 -m unittest conformance.test_comparison
	python3 -m conformance $(ARGS)

drivers: setup
	cargo build --package test-drivers --examples --profile drivers

setup:
	@scripts/setup

include packaging/rules.mk
