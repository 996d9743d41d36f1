# Every target sets up what it needs: a virtual environment here, the toolchain in BAYESKIT_HOME.
PYTHON ?= python3
RUN := .venv/bin/python
INSTALL := $(RUN) -m pip install --quiet --disable-pip-version-check --no-compile

EXAMPLES := exponential rates schools rats regression bayes-theorem empirical-bayes
MODELS := $(filter-out $(EXAMPLES),$(basename $(notdir $(wildcard stan_models/*.stan))))

# DATA reaches Python through the environment, so neither make nor a shell reads it as code.
override DATA := $(value DATA)
export DATA

.PHONY: help examples $(EXAMPLES) $(MODELS) test test-slow lint notebooks lab bench clean

help:
	@echo "make NAME [DATA=file]   print an example's tables and write its figures to build/NAME/"
	@echo "    examples: $(EXAMPLES)"
	@echo "    other models: $(MODELS)"
	@echo "make examples           all the examples"
	@echo "make test               the tests"
	@echo "make test-slow          the few that it leaves out; run them before a release"
	@echo "make lint               ruff, mypy and the direction of imports"
	@echo "make notebooks          execute the notebooks"
	@echo "make lab                open them in JupyterLab"
	@echo "make bench [PART=name]  bayeskit beside its peers"
	@echo "make clean              remove build/ and .venv/"

examples: $(EXAMPLES)

$(EXAMPLES) $(MODELS): .venv/has-base
	@$(RUN) -m bayeskit.examples $@ $${DATA:+"--data=$$DATA"}

test: .venv/has-dev
	$(RUN) -m pytest -n 2 --dist loadfile -m "not slow"

test-slow: .venv/has-dev
	$(RUN) -m pytest -n 2 -m slow

lint: .venv/has-dev
	$(RUN) -m ruff check
	$(RUN) -m ruff format --check
	$(RUN) -m mypy
	.venv/bin/lint-imports --no-cache

notebooks: .venv/has-dev
	$(RUN) notebooks/run.py

lab: .venv/has-notebooks
	$(RUN) -m jupyterlab notebooks

bench: .venv/has-bench
	$(RUN) -m benchmarks $${PART}

clean:
	rm -rf build .venv

# The toolchain installs while pip does. If it fails, the first fit tries again and says why.
SETUP := $(RUN) -m bayeskit setup >&2
empirical-bayes: SETUP := true

.venv/has-base: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "bayeskit needs Python 3.11 or later: try make PYTHON=python3.12")'
	@echo "Installing bayeskit and its dependencies into .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(INSTALL) py-rattler platformdirs pyyaml tqdm
	@$(INSTALL) --editable . & pip=$$!; $(SETUP); wait $$pip
	@touch $@

.venv/has-%: .venv/has-base
	@$(INSTALL) --editable '.[$*]'
	@touch $@
