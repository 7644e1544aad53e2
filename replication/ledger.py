"""Write the ledger and the figures: `python -m replication.ledger`, from the project's root."""

import pandas as pd

from replication import jiang_ledger, rong_ledger
from replication.bench import HERE, Bench
from replication.figures import figures, observers_traces
from replication.run import EXPERIMENTS
from stages.common import Params, output_folder, read_json, run_stage
from veracity.report.style import save, styled


def main(params: Params) -> None:
    study = Bench(params).study
    results = {name: read_json(HERE / "data" / "results" / name / "results.json") for name in EXPERIMENTS}
    ledger = pd.DataFrame([*rong_ledger.rows(results), *jiang_ledger.rows(results, study)], dtype=object)
    with styled(), output_folder(HERE / "figures") as public, output_folder(HERE / "data" / "private") as private:
        for name, figure in figures(results, study).items():
            save(figure, public / f"{name}.png", study.simulated)
        save(observers_traces(study), private / "jiang_2.png", study.simulated)
    ledger.map(_printed).to_csv(HERE / "ledger.csv", index=False, lineterminator="\n")
    print("The ledger is replication/ledger.csv.")


def _printed(value: object) -> object:
    return f"{round(value, 4) + 0.0:g}" if isinstance(value, float) else "" if value is None else str(value)


if __name__ == "__main__":
    run_stage(main)
