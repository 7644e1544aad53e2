"""Fit the chosen model to a whole study, and score the same procedure on held-out groups."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.evaluation.crossval import Evaluator, train_or_explain
from veracity.evaluation.results import CrossValidation, FoldResult, Split
from veracity.evaluation.scores import Accuracy
from veracity.models.base import Fit, Model, Task
from veracity.models.inputs import prepared
from veracity.models.network import Network
from veracity.models.pruned import Pruned
from veracity.models.registry import build_model
from veracity.nn.pruning.curves import PruneParams
from veracity.params import Params, Section
from veracity.saved.description import FORMAT, Description, HeldOut, Scores, relative_weights, scaling
from veracity.saved.file import SavedModel
from veracity.saved.predict import encode_against
from veracity.saved.sizes import absolute_pupil
from veracity.sequences import Sequences
from veracity.signals.exclude import ExcludeParams
from veracity.signals.losses import check_classes_remain
from veracity.signals.prepare import Preprocessing
from veracity.study.design import Design
from veracity.study.study import Study

_WORTH_A_MIX = 0.01  # of balanced accuracy: for less, a model that needs no mix of classes is saved
_CALIBRATION_TRIALS = (2, 4, 8, 16, 32)  # scored where they are at most half of most observers' trials

Use = Literal["alone", "mixed"] | int  # what a trial is judged against: nothing, all the observer's trials, or so many


class SaveParams(Section):
    model: str
    prune: Literal["none", "angle", "magnitude", "least_squares"]


def model_to_save(params: Params) -> Model:
    """Refused here, before anything trains, if it could not be saved."""
    save = params.typed("save", SaveParams)
    model = build_model(save.model, params)
    if not model.can_be_saved:
        raise VeracityError(
            f"params.yaml: save.model is {save.model}, but a classifier of your own could be saved only as a pickle, "
            "which runs code when it is opened. List it in `models` to score it, and fit it from Python to use it"
        )
    if save.prune == "none":
        return model
    if not isinstance(model, Network):
        raise VeracityError(f"params.yaml: save.prune is {save.prune}, but {save.model} has no units to prune")
    return Pruned(model, save.prune, prune=params.typed("prune", PruneParams))


def fit_whole_study(study: Study, params: Mapping[str, Any] | None = None) -> SavedModel:
    """Fit `save.model` to all of a study's trials, and score the same procedure on held-out groups.

    Parameters
    ----------
    study : as it was read, or as `vr.clean` returned it. The model then keeps the settings that it was cleaned with.
    params : changes to the values of params.yaml.

    Returns
    -------
    The model, with all that it needs to treat new recordings as these were treated.
    """
    params = Params.of(params)
    save = params.typed("save", SaveParams)
    model = model_to_save(params)
    # Flipping labels is an experiment on the method; a model that is kept learns the true ones.
    evaluator = Evaluator.of(params.changed({"cv.flip_labels": 0}))
    asked = Preprocessing.of(params)
    cleaned = asked.cleaned(study, "strict")
    check_classes_remain(cleaned)
    preprocessing = asked.fixed_for(cleaned)
    examples = model.examples(prepared(preprocessing.prepare(cleaned, "strict"), "strict", params), "strict")
    design = examples.design
    inputs = model.encode(examples)
    splits = evaluator.splits(model, design, "strict")
    (fit,) = train_or_explain(model, inputs, [Task(np.arange(len(design)), design, (evaluator.seed, 0, 0))])

    progress = f"scoring {save.model}"
    optional = relative_weights(fit.weights)
    if optional or scaling(model, preprocessing) == "observer":
        fits = evaluator.run_splits(model, partial(_train, evaluator, model, inputs, design), splits, progress)

        def score(inputs: Sequences, scored: np.ndarray) -> HeldOut:
            tested = [replace(split, test=split.test[scored[split.test]]) for split in splits]
            probabilities = model.apply_each(fits, inputs, [split.test for split in tested])
            folds = list(map(FoldResult, tested, probabilities))
            return _held_out(evaluator.collect(examples, design, "strict", folds))

        # One fit of each split serves every use. Calibration trials are not scored.
        uses: dict[Use, HeldOut] = {"mixed": score(inputs, np.ones(len(design), bool))}
        references = _references(design, evaluator.seed)
        if optional:
            references["alone"] = np.zeros(len(design), bool)
        for use, flags in references.items():
            uses[use] = score(encode_against(model, preprocessing, cleaned, flags), ~flags)
        scores = _choose(uses)
    else:
        result = evaluator.cross_validate(model, examples, "strict", progress=progress)
        scores = Scores(comparing="never", score=_held_out(result))

    description = Description(
        **dict(scores),
        format=FORMAT,
        model=save.model,
        params={name: params[name] for name in build_model(save.model, params).sections()},
        pruned=save.prune,
        classes=design.classes.tolist(),
        rate=study.rate,
        preprocessing=_shareable(preprocessing),
        study=study.name,
        simulated=study.simulated,
        signed=study.signed,
        between_observers=design.label_level == "observer",
        mean_pupil=absolute_pupil(cleaned).mean(),
        trials_per_observer=np.median(np.bincount(design.groups("observer"))),
        facts=dict(cleaned.facts),
    )
    unused = optional if scores.comparing == "never" else []
    return SavedModel(description, {name: array for name, array in fit.weights.items() if name not in unused})


def _shareable(preprocessing: Preprocessing) -> Preprocessing:
    """Without the rules that name people, since the saved model is handed on. Predicting applies no rule."""
    rules = [rule for rule in preprocessing.exclude.rules if not rule.names_people]
    return preprocessing.model_copy(update={"exclude": ExcludeParams.of(rules)})


def _references(design: Design, seed: int) -> dict[Use, np.ndarray]:
    """For each number of calibration trials, so many of each observer's, with their classes in proportion."""
    observers = design.groups("observer")
    shuffled = np.random.default_rng([seed, *b"calibration"]).random(len(design))
    cells = pd.Series(shuffled).groupby([observers, design.labels])
    places = (cells.rank() - 0.5) / cells.transform("size")  # each class's trials, spread evenly from 0 to 1
    turns = places.groupby(observers).rank(method="first").to_numpy()
    most = np.median(np.bincount(observers)) / 2
    return {count: turns <= count for count in _CALIBRATION_TRIALS if count <= most}


def _train(evaluator: Evaluator, model: Model, inputs: Sequences, design: Design, splits: list[Split]) -> list[Fit]:
    return train_or_explain(model, inputs, [evaluator.task(design, split, kept=True) for split in splits])


def _held_out(result: CrossValidation) -> HeldOut:
    score: dict[str, Any] = Accuracy.of(result).model_dump(include=set(HeldOut.model_fields))
    score.update(balanced_accuracy=result.balanced_accuracy, confound=result.design.flaw)
    return HeldOut(**score)


def _choose(scores: dict[Use, HeldOut]) -> Scores:
    """Keep the uses that ask something of the user only where they pay."""
    calibrated = {use: score for use, score in scores.items() if isinstance(use, int)}
    if "alone" not in scores:
        return Scores(comparing="required", score=scores["mixed"], calibrated=calibrated)
    gains = {use: score.balanced_accuracy - scores["alone"].balanced_accuracy for use, score in scores.items()}  # type: ignore[operator]
    if gains["mixed"] < _WORTH_A_MIX:
        return Scores(comparing="never", score=scores["alone"], mixed=scores["mixed"])
    enough = min((count for count in calibrated if gains[count] > 0), default=np.inf)
    calibrated = {count: score for count, score in calibrated.items() if count >= enough}
    return Scores(comparing="optional", score=scores["alone"], mixed=scores["mixed"], calibrated=calibrated)
