"""Write the metrics, the plots and the report: the only stage whose outputs are in git."""

from pathlib import Path

import pandas as pd

from stages.common import DATA, RESULTS, Params, output_folder, read_json, run_stage, write_json
from veracity.models.registry import ModelName
from veracity.report import data_figures, score_figures, training_figures
from veracity.report.metrics import metrics_files
from veracity.report.page import page
from veracity.report.plot_data import plot_tables
from veracity.report.quality import quality_by_observer
from veracity.report.results import Results
from veracity.report.style import save, styled
from veracity.signals.dataset import PROTOCOLS
from veracity.study.store import load_study
from veracity.text import to_csv

FIGURES = (
    score_figures.audit,
    score_figures.accuracy,
    data_figures.lengths,
    data_figures.responses,
    training_figures.learning_curves,
    training_figures.errors,
    training_figures.pruning,
)


def read_results(params: Params) -> Results:
    models = params.typed("models", list[ModelName])
    return Results(
        params=params,
        study=load_study(DATA / "ingest"),
        cleaned={protocol: pd.read_parquet(DATA / "clean" / f"{protocol}.parquet") for protocol in PROTOCOLS},
        scaled=pd.read_parquet(DATA / "normalize" / "strict.parquet"),
        models={name: read_json(RESULTS / "train_cv" / name / "results.json") for name in models},
        pruning=read_json(RESULTS / "prune_sweep" / "results.json"),
        audit=read_json(RESULTS / "audit" / "results.json"),
    )


def main(params: Params) -> None:
    results = read_results(params)
    simulated = results.study.simulated
    with (
        output_folder(Path("metrics")) as metrics,
        output_folder(Path("plots")) as plots,
        output_folder(DATA / "report") as private,
        styled(),
    ):
        for name, content in metrics_files(results).items():
            write_json(metrics / f"{name}.json", content)
        for name, table in plot_tables(results).items():
            (plots / f"{name}.csv").write_bytes(to_csv(table, "NaN").encode())  # DVC plots an empty cell as 0
        figures = {draw.__name__: figure for draw in FIGURES if (figure := draw(results))}
        for name, figure in figures.items():
            save(figure, plots / f"{name}.png", simulated)
        (metrics / "report.md").write_bytes(page(results, figures).encode())
        (private / "observers.csv").write_bytes(to_csv(quality_by_observer(results.cleaned)).encode())
        save(data_figures.traces(results), private / "traces.png", simulated)
    print("The report is metrics/report.md.")


if __name__ == "__main__":
    run_stage(main)
