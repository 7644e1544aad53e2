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
        run: .venv/bin/veracity compare "$BASE" HEAD >> "$GITHUB_STEP_SUMMARY"
      - run: bash .ci/run
        if: ${{ !cancelled() }}
