PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test quick lint setup setup-dev replicate

run: setup
	.venv/bin/dvc repro

test: setup-dev
	.venv/bin/pytest -n 2 --dist loadfile

# From the files to a verdict and a saved model, in about a minute: no DVC, Dask, torch, browser or real study.
QUICK = io ingest study signals saved stats/test_contrasts.py stats/test_questions.py
QUICK += evaluation/test_compare.py evaluation/test_scores.py evaluation/test_splitters.py

quick: setup-dev
	VERACITY_DATA= .venv/bin/pytest -n 2 --dist loadfile $(addprefix tests/,$(QUICK))

lint: setup-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

# DATA names a copy of the anger study. Without it, the public one is fetched.
replicate: setup
	.venv/bin/python -m replication.fetch "$$DATA"
	cd replication && ../.venv/bin/dvc repro

setup: .venv/installed

setup-dev: .venv/installed-dev

.venv/installed: requirements.txt pyproject.toml
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --requirement requirements.txt
	.venv/bin/pip install --quiet --no-deps --editable .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	.venv/bin/pip install --quiet --requirement requirements-dev.txt
	touch $@
