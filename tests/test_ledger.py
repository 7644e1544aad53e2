"""The ledger's rules, and the pages that quote it."""

import csv

import pytest

from benchmarks.common import ROOT
from replication import published
from replication.claims import between, near

LEDGER = {
    row["claim"]: row for row in csv.DictReader((ROOT / "replication/ledger.csv").read_text("utf-8").splitlines())
}
HEADLINES = ["Rong Tables 4 and 5: LSTM", "Rong Table 4: LSTM with BDR", "Jiang Table 1: LSTM", "Jiang Table 1: FCNN"]


@pytest.mark.parametrize(
    ("measured", "deviation", "verdict"),
    [
        (0.885, 0, "reproduced"),
        (0.87, 0, "measured lower"),
        (0.87, 0.035, "reproduced"),
        (0.93, 0.01, "measured higher"),
    ],
)
def test_an_accuracy_reproduces_within_two_points_or_the_papers_deviation(measured, deviation, verdict):
    assert near("", 0.9, measured, None, "", deviation).verdict == verdict


def test_an_epoch_must_lie_within_the_published_range():
    verdicts = [between("", (8, 12), epoch, None, "").verdict for epoch in (7, 12, None)]
    assert verdicts == ["measured lower", "reproduced", "not reproduced"]


def test_every_published_accuracy_has_a_measured_row():
    tables = (*published.SHAPES.values(), *published.ALPHAS.values(), published.LSTM)
    measured = {row["published"] for row in LEDGER.values() if row["measured"] and row["strict"]}
    assert {f"{value:g}" for value in (*(row[0] for row in tables), published.FCNN, published.DEEP_LSTM)} <= measured


@pytest.mark.parametrize(
    ("page", "columns"),
    [("README.md", ["strict", "measured", "published"]), ("docs/replication.md", ["published", "measured", "strict"])],
)
def test_the_headline_tables_are_the_ledgers(page, columns):
    for claim in HEADLINES:
        assert " | ".join(f"{float(LEDGER[claim][column]):.1%}" for column in columns) in (ROOT / page).read_text(
            "utf-8"
        )
