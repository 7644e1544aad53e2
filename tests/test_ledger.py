"""The ledger's rules, and the pages that quote it."""

import csv
import re

import pandas as pd
import pytest

from replication import published
from replication.claims import between, near
from replication.plan import EXPERIMENTS, plan_stages
from tests.helpers import ROOT
from veracity.errors import VeracityError
from veracity.params import Params, defaults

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


def plans(changes=()):
    return plan_stages(defaults().changed(Params.read(ROOT / "replication/params.yaml")).changed(dict(changes)))


def test_every_experiment_is_a_stage():
    assert Params.read(ROOT / "replication/dvc.yaml")["stages"]["experiment"]["foreach"] == list(EXPERIMENTS)


@pytest.mark.parametrize(
    ("change", "rerun"),
    [
        ({"jiang.deep_widths": [64, 56, 48, 32, 8]}, {"widths"}),
        ({"clean.fence": 2}, {*EXPERIMENTS, "width_examples"}),
        ({"bdr.alpha": 0.7}, {"rong", "alphas", "readings"}),
        ({"run.workers": 1}, set()),
    ],
)
def test_a_setting_reruns_only_the_experiments_that_read_it(change, rerun):
    before = plans()
    assert {name for name, plan in plans(change).items() if plan != before[name]} == rerun


def test_the_slow_experiments_depend_on_their_kernel_and_on_no_reader_or_figure():
    code = plans()["deep_paper"]["code"]
    assert "veracity.nn.kernels.lstm_cell" in code
    unwanted = ("veracity.ingest", "veracity.io.sources", "veracity.report", "veracity.stats", "replication.rong")
    assert not [module for module in code if module.startswith(unwanted)]


@pytest.mark.parametrize(
    "change",
    [
        {"jiang.deep_widths": [64, 48, 32, 16, 8]},
        {"jiang.deep_widths": [56, 48, 32, 16, 8]},
        {"jiang.deep_widths": [64, 56]},
        {"rong.alphas": [0.55]},
    ],
)
def test_a_grid_that_the_ledger_could_not_use_is_refused_before_training(change):
    with pytest.raises(VeracityError, match=r"params\.yaml"):
        plans(change)


def test_the_page_quotes_the_ledgers_controls_and_balance_point():
    page = " ".join((ROOT / "docs/replication.md").read_text("utf-8").split())
    controls = [row for claim, row in LEDGER.items() if claim.startswith("Control: the FCNN with")]
    assert len(controls) == 4
    for row in controls:
        name = row["claim"].removeprefix("Control: the FCNN with ")
        assert f"| {name[0].upper()}{name[1:]} | {float(row['measured']):.1%} |" in page
    balance = LEDGER["Jiang Figure 8: the LSTM's balance point, in units"]
    widths, interval = re.search(r"the (\d+) widths.*interval (\d+ to \d+)", balance["note"]).groups()
    assert f"From {widths} widths, the balance point is {balance['measured']} units (95% interval {interval})" in page


def test_figure_8s_table_is_the_ledgers():
    table = pd.read_csv(ROOT / "replication/widths.csv").groupby("units")["accuracy"].mean()
    assert f"the {len(table)} widths" in LEDGER["Jiang Figure 8: the LSTM's balance point, in units"]["note"]
    lost = LEDGER["Jiang Figure 8: accuracy lost from 64 to 56 units"]["measured"]
    assert float(lost) == pytest.approx(table[64] - table[56], abs=1e-4)
