"""Write the metrics, the plots and the report: the only stage whose outputs are in git."""

import gc
import multiprocessing
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from stages.common import run_stage
from stages.paths import DATA, PLAN, RESULTS, STUDY, output_folder, read_json, trials_after, write_json
from veracity.evaluation.audit import Audit
from veracity.evaluation.crossval import CvParams
from veracity.evaluation.effect.result import Effect
from veracity.evaluation.results import CrossValidation
from veracity.evaluation.sweep import Sweep
from veracity.evaluation.training import Training
from veracity.models.registry import build_model
from veracity.params import Params, Protocol, parse
from veracity.report import data_figures, score_figures, training_figures
from veracity.report.metrics import metrics_files
from veracity.report.page import page
from veracity.report.quality import quality_by_observer
from veracity.report.results import Results
from veracity.report.style import Plot, styled
from veracity.study.store import load_study
from veracity.study.study import EYES, Study
from veracity.text import to_csv

# The slowest to draw come first, so that the cores finish together.
PLOTS = (
    training_figures.pruning,
    training_figures.learning_curves,
    data_figures.effect,
    training_figures.errors,
    score_figures.audit,
    data_figures.lengths,
)
_MOST_WORKERS = 4


def main(params: Params) -> None:
    results = read_results(params)
    with (
        output_folder(Path("metrics")) as metrics,
        output_folder(Path("plots")) as plots,
        output_folder(DATA / "report") as private,
        styled(),
    ):
        hidden = [data_figures.traces, data_figures.whole_effect] if results.curves_withheld else [data_figures.traces]
        jobs = [partial(write_plot, results, plot, private) for plot in hidden]
        jobs += [partial(write_plot, results, plot, plots) for plot in PLOTS]
        run_side_by_side([partial(write_scores, results, metrics, plots, private), *jobs], params["run"]["workers"])
    print("The report is metrics/report.md.")


def read_results(params: Params) -> Results:
    # The frames are only drawn and hashed, for which single precision is enough.
    cleaned: dict[Protocol, Study] = {"strict": load_study(trials_after("clean", "strict"), EYES, np.float32)}
    validations, trainings = {}, {}
    for protocol in params.typed("cv", CvParams).scored_protocols(cleaned["strict"].design):
        paths = {name: RESULTS / "train_cv" / name / f"{protocol}.json" for name in params["models"]}
        validations[protocol] = {name: CrossValidation.load(path.with_suffix(".npz")) for name, path in paths.items()}
        trainings[protocol] = {name: Training(**read_json(path)) for name, path in paths.items() if path.exists()}
        if protocol not in cleaned:
            cleaned[protocol] = load_study(trials_after("clean", protocol), channels=())
    effect, audit, swept = (read_json(RESULTS / name / "results.json") for name in ("effect", "audit", "prune_sweep"))
    return Results(
        params=params,
        made_from=read_json(PLAN / "report.json")["made_from"],
        study=load_study(STUDY, EYES, np.float32),
        cleaned=cleaned,
        effect=Effect(**effect),
        audit=Audit(**audit),
        models={name: build_model(name, params) for name in [*params["models"], params["audit"]["model"]]},
        validations=validations,
        trainings=trainings,
        sweeps=parse(dict[Protocol, dict[str, dict[str, Sweep]]], swept, "prune_sweep"),
    )


def write_scores(results: Results, metrics: Path, plots: Path, private: Path) -> None:
    """All that needs the scores, so that one process alone imports scikit-learn for them."""
    write_plot(results, score_figures.accuracy, plots)
    for name, content in metrics_files(results).items():
        write_json(metrics / f"{name}.json", content)
    (metrics / "report.md").write_bytes(page(results).encode())
    (private / "observers.csv").write_bytes(to_csv(quality_by_observer(results.cleaned)).encode())


def write_plot(results: Results, plot: Callable[[Results], Plot], folder: Path) -> None:
    plot(results).write(folder / plot.__name__, results.study.simulated)


def run_side_by_side(jobs: Sequence[Callable[[], None]], workers: int) -> None:
    """In forked processes, where forking is safe: a fresh one would take as long to start as the jobs do."""
    tickets, dispenser = os.pipe()
    os.write(dispenser, bytes(range(len(jobs))))
    os.close(dispenser)

    def work() -> None:
        while ticket := os.read(tickets, 1):
            jobs[ticket[0]]()

    def work_quietly() -> None:
        try:
            work()
        except BaseException:
            sys.exit(1)

    cores = min(workers or len(os.sched_getaffinity(0)), _MOST_WORKERS) if sys.platform == "linux" else 1
    forks = [multiprocessing.get_context("fork").Process(target=work_quietly, daemon=True) for _ in range(cores - 1)]
    for fork in forks:
        fork.start()
    try:
        work()
    finally:
        for fork in forks:
            fork.join()
        os.close(tickets)
    if any(fork.exitcode for fork in forks):
        for job in jobs:  # so that the error, if it comes again, is raised here
            job()


if __name__ == "__main__":
    gc.disable()  # collecting takes a sixth of the time, and frees next to nothing
    run_stage(main, "report")
