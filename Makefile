PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL_PEER := $(BIN)/pip install --quiet --upgrade --no-deps --no-build-isolation --ignore-requires-python --target
QUICK_TESTS := OMP_NUM_THREADS=1 $(BIN)/pytest -m "not system and not slow and not gpu"
PIPELINE_TESTS := tests/pipeline tests/report
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-pipeline test-library test-system test-full test-gpu bench lint

demo: .venv/installed
	$(BIN)/affetto use demo
	$(BIN)/affetto run

# The two halves run concurrently, with one thread each.
test: .venv/installed .peers/installed
	$(MAKE) --jobs 2 --keep-going test-pipeline test-library

test-pipeline: .venv/installed
	$(QUICK_TESTS) $(PIPELINE_TESTS)

test-library: .venv/installed .peers/installed
	$(QUICK_TESTS) $(addprefix --ignore ,$(PIPELINE_TESTS))

test-system: .venv/installed
	$(BIN)/pytest -m system

test-full: .venv/emotion2vec .peers/installed
	$(BIN)/pytest -m "not system and not gpu"

test-gpu: .venv/installed
	$(BIN)/pytest tests/test_gpu.py tests/backbones/test_replay.py

bench: .venv/installed .peers/installed
	$(BIN)/python -m benchmarks

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv/emotion2vec: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,emotion2vec]"
	touch $@

# Oracles and baselines, apart from the package's own dependencies. Build isolation would compile
# matcha-tts against numpy 1, and kokoro's limit on Python is for its front end, which goes unused.
# Without a compiler this fails, and the tests that need it are skipped.
.peers/installed: benchmarks/peers.txt | .venv/installed
	-$(INSTALL_PEER) .peers/apart torchaudio==2.11.1
	-$(INSTALL_PEER) .peers -r $< && touch $@
