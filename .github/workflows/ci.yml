name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: make setup
      - name: Compare the metrics with the base branch's
        if: github.event_name == 'pull_request'
        env:
          BASE: origin/${{ github.base_ref }}
        run: .venv/bin/veracity compare --check "$BASE" HEAD >> "$GITHUB_STEP_SUMMARY"
      - run: bash .ci/run
        if: ${{ !cancelled() }}

  # Without make, as the README has it for these systems.
  elsewhere:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest] # x86-64, and Apple silicon
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install --requirement requirements-dev.txt && pip install --no-deps --editable .
      - name: Run the demo from nothing
        run: rm -r metrics plots && dvc repro
      - name: Compare its results with those committed from Linux
        run: |
          veracity compare --check >> "$GITHUB_STEP_SUMMARY"
          git status --short
          git diff --exit-code metrics/summary.json
      - name: Find every byte the same
        if: runner.os == 'Windows'
        run: test -z "$(git status --porcelain)"
      - run: pytest -n 2 --dist loadfile
        if: ${{ !cancelled() }}
