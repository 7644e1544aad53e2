"""Write the metrics, the plots and the report: the only stage whose outputs are in git."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING

from stages.common import run_stage
from stages.own_files import list_written_files, refuse_users_files
from stages.paths import (
    METRICS,
    PLAN,
    PLOTS,
    PRIVATE,
    RESULTS,
    STUDY,
    output_folder,
    read_json,
    trials_after,
    write_json,
)
from veracity.params import Params, Protocol, parse
from veracity.report.conditions import Conditions, factors_of
from veracity.report.metrics import metrics_files
from veracity.report.page import page
from veracity.report.plots import private_plots, public_plots
from veracity.report.quality import quality_by_observer
from veracity.report.quality_page import quality_page
from veracity.report.results import Results
from veracity.report.sendable import sendable_page
from veracity.report.style import styled
from veracity.report.tables import means_table, tabulate_trials
from veracity.stats.result import Effect, Variant
from veracity.stats.settings import MAIN
from veracity.study.store import load_study
from veracity.study.study import Study
from veracity.text import for_spreadsheet

if TYPE_CHECKING:
    from veracity.report.classifiers import Classifiers


def main(params: Params) -> None:
    results = read_results(params)
    with (
        output_folder(METRICS) as metrics,
        output_folder(PLOTS) as plots,
        output_folder(PRIVATE) as private,
    ):
        write_tables(results, private)
        write_plots(results, plots, private)
        for name, content in metrics_files(results).items():
            (metrics / name).parent.mkdir(exist_ok=True)
            write_json(metrics / f"{name}.json", content)
        markdown = page(results)
        (metrics / "report.md").write_bytes(markdown.encode())
        (private / "report.html").write_bytes(
            sendable_page(markdown, f"Report on {results.study.name}", plots).encode()
        )
        write_quality_page(results, private)
        refuse_users_files()  # the plan did too, but a file may have been saved since
        list_written_files(metrics, plots)
    print("The report is metrics/report.md, or data/report/report.html to send.")
    print("Look at the observers and trials in data/report/quality.html.")


def read_results(params: Params) -> Results:
    cleaned: dict[Protocol, Study] = {"strict": load_study(trials_after("clean", "strict"))}
    classifiers = read_classifiers(params, cleaned["strict"]) if params["models"] else None
    if classifiers and "paper" in classifiers.validations:
        cleaned["paper"] = load_study(trials_after("clean", "paper"), channels=())
    return Results(
        params=params,
        made_from=read_json(PLAN / "report.json")["made_from"],
        study=load_study(STUDY),
        cleaned=cleaned,
        effects=parse(dict[str, Effect], read_json(RESULTS / "effect" / "results.json"), "effect"),
        variants=parse(dict[str, list[Variant]], read_json(RESULTS / "robustness" / "results.json"), "robustness"),
        classifiers=classifiers,
    )


def read_classifiers(params: Params, strict: Study) -> "Classifiers":
    # Imported here, since a project that lists no model should not wait for them.
    from veracity.evaluation.audit import Audit
    from veracity.evaluation.crossval import CvParams
    from veracity.evaluation.results import CrossValidation
    from veracity.evaluation.sweep import Sweep
    from veracity.evaluation.training import Training
    from veracity.models.registry import build_model
    from veracity.report.classifiers import Classifiers

    cv = params.typed("cv", CvParams)
    validations = {}
    trainings = {}
    for protocol in cv.scored_protocols(strict.design):
        paths = {name: RESULTS / "train_cv" / name / f"{protocol}.json" for name in params["models"]}
        validations[protocol] = {name: CrossValidation.load(path.with_suffix(".npz")) for name, path in paths.items()}
        trainings[protocol] = {name: Training(**read_json(path)) for name, path in paths.items() if path.exists()}
    sweeps = read_json(RESULTS / "prune_sweep" / "results.json")
    return Classifiers(
        strict=strict,
        repeats=cv.repeats,
        audit=Audit(**read_json(RESULTS / "audit" / "results.json")),
        models={name: build_model(name, params) for name in [*params["models"], params["audit"]["model"]]},
        validations=validations,
        trainings=trainings,
        sweeps=parse(dict[Protocol, dict[str, dict[str, Sweep]]], sweeps, "prune_sweep"),
    )


def write_tables(results: Results, folder: Path) -> None:
    trials = tabulate_trials(results.study, results.cleaned["strict"], results.params)
    factors = {question: factors_of(effect) for question, effect in results.effects.items()}
    tables = {
        "trials": trials,
        "means": means_table(trials, factors),
        "observers": quality_by_observer(results.cleaned),
    }
    for name, table in tables.items():
        marked = table.assign(simulated=True) if results.study.simulated else table
        (folder / f"{name}.csv").write_bytes(for_spreadsheet(marked))


def write_quality_page(results: Results, folder: Path) -> None:
    study, cleaned = results.as_tested()
    conditions = Conditions.of(study.trials, results.conditions.factors)
    unit = results.effects[MAIN].recorded_unit
    text = quality_page(study, cleaned, conditions, unit, not_asked_about=len(results.study) - len(study))
    (folder / "quality.html").write_bytes(text.encode())


def write_plots(results: Results, public: Path, private: Path) -> None:
    with styled():
        for folder, plots in {public: public_plots(results), private: private_plots(results)}.items():
            for name, plot in plots:
                plot.write(folder / name, results.study.simulated)


if __name__ == "__main__":
    gc.disable()  # collecting takes a sixth of the time, and frees next to nothing
    run_stage(main, "report")
