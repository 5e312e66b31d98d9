PYTHON ?= python3
BIN := .venv/bin
# Where Xvfb is installed, the GUI tests open their windows in it.
VIRTUAL_DISPLAY := $(if $(shell command -v xvfb-run),xvfb-run -a -s "-screen 0 1600x1000x24")
ACCURACY := no_clicks apical outline short_axis function exam atrium filter_table
TIMED := despeckle fine_tuning speed batch viewer

.PHONY: demo test lint docs wheel-check benchmark

demo: .venv/.all
	$(BIN)/echowall demo

test: .venv/.dev
	$(VIRTUAL_DISPLAY) $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src

docs: .venv/.dev
	$(BIN)/mkdocs build --strict

wheel-check: .venv/.dev
	PATH="$(CURDIR)/$(BIN):$$PATH" bash .ci/wheel-check

# Rewrites the manual's figures. It needs ECHOWALL_DATA and, for the times, an idle machine.
benchmark: $(addprefix benchmark-,$(ACCURACY) $(TIMED))

benchmark-%: .venv/.benchmark
	$(VIRTUAL_DISPLAY) $(BIN)/python benchmarks/$*.py

.venv/.benchmark: .venv/.all .venv/.train

# One stamp for each extra that has been installed.
.venv/.%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
