# Says on each pull request whether its results are better, worse or within noise, and fails if they are not those of
# its own settings and code. It needs no recordings.
name: Compare

on: pull_request

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the project's release, with only what comparing needs
        run: |
          pip install numpy pydantic pyyaml scipy
          pip install --no-deps --requirement requirements.txt
      - name: Compare the metrics with the base branch's
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: veracity compare --check "$BASE" "$HEAD" >> "$GITHUB_STEP_SUMMARY"
