"""Write the ledger and the figures."""

from pathlib import Path

import pandas as pd

from replication import jiang_ledger, rong_ledger
from replication.balance import WidthCurve
from replication.figures import figures, observers_traces
from replication.widths import TABLE
from stages.paths import DATA, RESULTS, STUDY, output_folder, read_json
from veracity.params import Params
from veracity.report.style import save, styled
from veracity.study.store import load_study


def main(params: Params) -> None:
    study = load_study(STUDY)
    results = {path.parent.name: read_json(path) for path in RESULTS.glob("*/results.json")}
    widths = WidthCurve.of(pd.read_csv(TABLE))
    ledger = pd.DataFrame([*rong_ledger.rows(results), *jiang_ledger.rows(results, study, widths)], dtype=object)
    with styled(), output_folder(Path("figures")) as public, output_folder(DATA / "private") as private:
        for name, figure in figures(results, study, widths).items():
            save(figure, public / f"{name}.png", study.simulated)
        save(observers_traces(study), private / "jiang_2.png", study.simulated)
    ledger.map(_printed).to_csv("ledger.csv", index=False, lineterminator="\n")
    print("The ledger is replication/ledger.csv.")


def _printed(value: object) -> object:
    return f"{round(value, 4) + 0.0:g}" if isinstance(value, float) else "" if value is None else str(value)
