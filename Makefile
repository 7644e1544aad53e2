PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test lint setup setup-dev replicate

run: setup
	.venv/bin/dvc repro

test: setup-dev
	.venv/bin/pytest -n 2 --dist loadfile

lint: setup-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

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
