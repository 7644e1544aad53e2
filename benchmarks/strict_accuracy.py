"""The default classifier beside its peers under `strict`: `python -m benchmarks.strict_accuracy real|simulated`."""

import argparse
import hashlib
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import veracity as vr
from benchmarks.common import print_table, real, simulated
from veracity.evaluation.results import CrossValidation, FoldResult
from veracity.models.base import softmax
from veracity.models.inputs import prepared
from veracity.params import Params
from veracity.signals.features import bin_means, sequences
from veracity.signals.measures import against_observer
from veracity.simulation.kinds import Kind
from veracity.study.study import Study

OURS = "stacked_lda"
DEVELOPMENT = ("cueing", "sums", "luminance", "shopping", "memory", "arithmetic")
BY_OBSERVER = ", new observers"  # each class of faces had its own blocks, which a model can learn for each observer
UNSEEN = ("anger", "smiles", "faces")
FOLDS, REPEATS, MANY_TRIALS = 5, 4, 2000  # MiniRocket takes a minute a fit on many trials, so they get one repeat
NUISANCES = {"light": 0.04, "habit": 0.04, "unrest": 0.03, "unevenness": 0.35}
SCENARIOS: dict[str, tuple[float, Kind]] = {  # the effect in mm, and the kind of study
    "Nothing": (0, Kind("trial")),
    "Four times the blinks": (0, Kind("trial", blinkier=4)),
    "Eight times the tracker's noise": (0, Kind("trial", noisier=8)),
    "Dilation of 0.1 mm, by stimulus": (0.1, Kind("stimulus")),
    "Dilation of 0.1 mm, by observer": (0.1, Kind("observer")),
    "Dilation of 0.1 mm, one trial in five": (0.1, Kind("trial", turns=(0, 1, 1, 1, 1))),
    "A pulse of 0.06 mm": (0.06, Kind("trial", "transient")),
    "A size larger by 0.1 mm": (0.1, Kind("trial", "tonic")),
    "A 2 Hz oscillation of 0.08 mm": (0.08, Kind("trial", "oscillation")),
}


def contest(study: Study, repeats: int, options: argparse.Namespace) -> Iterator[tuple[str, CrossValidation, float]]:
    """Each contender's result on the same traces and folds, and its CPU seconds from those traces to predictions."""
    params = Params.of({"cv.folds": FOLDS, "cv.repeats": repeats, "run.workers": 1})
    usual, scaled = (prepared(study, "strict", params.changed({"normalize.method": m})) for m in ("auto", "observer"))
    alone = replace(usual, trials=usual.trials.assign(reference=False))
    for name, model, traces in [(f"{OURS}, alone", OURS, alone), (OURS, OURS, usual), ("linear", "linear", usual)]:
        start = time.process_time()
        result = vr.cross_validate(traces, model, params=params)
        yield name, result, time.process_time() - start
    yield "LDA and SVM", *_lda_and_svm(scaled, result)
    if options.aeon:
        yield "MiniRocket", *_minirocket(usual, result, options)
        yield "MiniRocket, by observer", *_minirocket(scaled, result, options)


def _lda_and_svm(study: Study, like: CrossValidation) -> tuple[CrossValidation, float]:
    """A few lines of scikit-learn, on 24 bin means less the observer's, and their differences."""
    start, labels, classes = time.process_time(), like.design.labels, len(like.design.classes)
    bins, _ = against_observer(bin_means(sequences(study, "pupil"), np.linspace(0, 1, 25)), study)
    features, folds = np.hstack([bins, np.diff(bins)]), []
    for fold in like.folds:
        train, test = (np.delete(features, fold.split.test, 0), np.delete(labels, fold.split.test)), fold.split.test
        lda = LinearDiscriminantAnalysis("lsqr", "auto", np.full(classes, 1 / classes)).fit(*train)
        svm = make_pipeline(StandardScaler(), SVC(class_weight="balanced")).fit(*train)
        margins = svm.decision_function(features[test])
        votes = softmax(margins if classes > 2 else np.outer(margins, [-1, 1]))
        folds.append(FoldResult(fold.split, (lda.predict_proba(features[test]) + votes) / 2))
    return replace(like, folds=folds), time.process_time() - start


def _minirocket(study: Study, like: CrossValidation, options: argparse.Namespace) -> tuple[CrossValidation, float]:
    splits = [fold.split for fold in like.folds]
    arrays = {
        "traces": study.channels["pupil"].reshape(len(study), -1),
        "labels": like.design.labels,
        "held_out": np.array([np.isin(np.arange(len(study)), split.test) for split in splits]),
    }
    with tempfile.TemporaryDirectory() as scratch:
        key = hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest()
        source, target = Path(scratch, "in.npz"), Path(options.cache or scratch, f"{key}.npz")
        if not target.exists():
            np.savez(source, allow_pickle=False, **arrays)
            subprocess.run([options.aeon, Path(__file__).with_name("minirocket.py"), source, target], check=True)
        with np.load(target) as answered:
            votes, seconds = np.eye(len(like.design.classes))[answered["answers"]], float(answered["seconds"])
    parts = np.split(votes, np.cumsum([len(split.test) for split in splits])[:-1])
    return replace(like, folds=list(map(FoldResult, splits, parts))), seconds


def on_real(options: argparse.Namespace) -> None:
    scores, rows, times = {}, [], []
    for name in options.studies:
        study = real(name.removesuffix(BY_OBSERVER))
        if name.endswith(BY_OBSERVER):
            study = replace(study, trials=study.trials.assign(stimulus="").drop(columns="block"))
        entries = list(contest(study, 1 if len(study) > MANY_TRIALS else REPEATS, options))
        models, results, seconds = zip(*entries, strict=True)
        ours, taken = results[models.index(OURS)], seconds[models.index(OURS)]
        scores[name] = [result.balanced_accuracy for result in results]
        rows.append([name, f"{len(ours.design):,}", *map("{:.3f}".format, [*scores[name], ours.auc or np.nan])])
        times.append([name, *(f"{each:.2f} s ({each / taken:.1f}×)" for each in seconds)])
    for title, names in {"development": DEVELOPMENT, "unseen": UNSEEN}.items():
        if scores.keys() >= set(names):
            rows.append([f"Mean, {title}", "", *map("{:.3f}".format, np.mean([scores[n] for n in names], axis=0)), ""])
    print_table(["Study", "Trials", *models, f"AUC of {OURS}"], rows)
    print_table([f"CPU time (over {OURS}'s)", *models], times)


def on_simulated(options: argparse.Namespace) -> None:
    rows = []
    for title, (effect, kind) in SCENARIOS.items():
        scores = defaultdict(list)
        for seed in range(100, 100 + options.seeds):
            study = simulated(replace(kind, **NUISANCES), effect=effect, seed=seed, frames=240)  # type: ignore[arg-type]
            for name, result, _ in contest(study, 1, options):
                scores[name].append(result.balanced_accuracy)
        rows.append([title, *(f"{np.mean(each):.3f}" for each in scores.values())])
    print_table(["What differs", *scores], rows)


def main() -> None:
    parser, every = argparse.ArgumentParser(description=__doc__), (*DEVELOPMENT, *UNSEEN, f"faces{BY_OBSERVER}")
    parser.add_argument("on", choices=["real", "simulated"])
    parser.add_argument("--aeon", metavar="PYTHON", help="an interpreter that has aeon; without it, no MiniRocket")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep MiniRocket's answers and times there")
    parser.add_argument("--studies", nargs="+", choices=every, default=every, help="real: only these")
    parser.add_argument("--seeds", type=int, default=10, help="simulated: studies of each kind")
    options = parser.parse_args()
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        (on_real if options.on == "real" else on_simulated)(options)


if __name__ == "__main__":
    main()
