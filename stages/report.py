"""Write the metrics, the plots and the report: the only stage whose outputs are in git."""

from pathlib import Path
from typing import Any

from stages.common import prepared_protocols, run_stage
from stages.paths import DATA, PLAN, RESULTS, STUDY, output_folder, read_json, trials_after, write_json
from veracity.evaluation.audit import Audit
from veracity.evaluation.results import CrossValidation
from veracity.evaluation.scores import Scores
from veracity.params import PROTOCOLS, Params
from veracity.report import data_figures, score_figures, training_figures
from veracity.report.metrics import metrics_files
from veracity.report.page import page
from veracity.report.plot_data import plot_tables
from veracity.report.quality import quality_by_observer
from veracity.report.results import Results
from veracity.report.style import save, styled
from veracity.study.store import load_study
from veracity.text import to_csv

FIGURES = (
    score_figures.audit,
    score_figures.accuracy,
    data_figures.lengths,
    training_figures.learning_curves,
    training_figures.errors,
    training_figures.pruning,
)


def read_results(params: Params) -> Results:
    protocols = [protocol for protocol in PROTOCOLS if protocol in params["cv"]["protocols"]]
    return Results(
        params=params,
        study=load_study(STUDY),
        cleaned={protocol: load_study(trials_after("clean", protocol)) for protocol in prepared_protocols(params)},
        made_from=read_json(PLAN / "report.json")["made_from"],
        models={name: {protocol: _read_model(name, protocol) for protocol in protocols} for name in params["models"]},
        pruning=read_json(RESULTS / "prune_sweep" / "results.json"),
        audit=_read_audit(),
    )


def _read_model(name: str, protocol: str) -> dict[str, Any]:
    path = RESULTS / "train_cv" / name / f"{protocol}.json"
    result, training = CrossValidation.load(path.with_suffix(".npz")), read_json(path) if path.exists() else {}
    parts = {key: training.pop(key, {}) for key in ("curves", "errors")}
    scores = Scores.of(result).model_dump(exclude_unset=True) | {k: v for k, v in training.items() if v is not None}
    return {"scores": scores, "fold_accuracies": result.fold_accuracies, **parts}


def _read_audit() -> dict[str, Any]:
    audit = Audit.model_validate(read_json(RESULTS / "audit" / "results.json"))
    controls, test = audit.controls, audit.permutation
    scores = controls.model_dump(exclude_unset=True)["scores"] if controls else {}
    return {
        "leak": audit.leak,
        "controls": scores | {name: {"skipped": why} for name, why in (controls.skipped if controls else {}).items()},
        "permutation": {"model": audit.model} | test.model_dump() if test else {"skipped": audit.not_tested},
        "explanation": controls.explanation if controls else "",
    }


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
    run_stage(main, "report")
