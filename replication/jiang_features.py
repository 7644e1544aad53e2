"""What the FCNN's score on Jiang's table of features is made of."""

from dataclasses import replace
from typing import Any

from replication.scoring import summarise
from stages.paths import STUDY
from veracity.evaluation.crossval import Evaluator
from veracity.models.fcnn import Fcnn
from veracity.params import Params, Protocol
from veracity.study.store import load_study
from veracity.study.study import Study

_PCA = ("PCAd1", "PCAd2")


def controls(params: Params) -> dict[str, Any]:
    """The FCNN of Table 1, with fewer features, with whole videos held out, and with both."""
    study = load_study(STUDY)
    model = Fcnn.of(params)
    evaluator = Evaluator.of(params.changed({"cv.folds": params["jiang"]["fcnn_folds"]}))
    table = model.examples(study, "paper")
    pca = replace(table, channels={name: table.channels[name] for name in _PCA})
    others = replace(table, channels={name: each for name, each in table.channels.items() if name not in _PCA})
    planned: dict[str, tuple[Study, Protocol]] = {
        "the two PCA features alone": (pca, "paper"),
        "no PCA features": (others, "paper"),
        "held-out videos": (table, "strict"),
        "no PCA features, and held-out videos": (others, "strict"),
    }
    scores = {}
    for name, (examples, folds) in planned.items():
        result = evaluator.cross_validate(model, examples, folds, curves=True, progress=f"fcnn, {name}")
        scores[name] = summarise({folds: result}, model.fcnn.epochs)[folds]
    return {"scores": scores, "features": relation_to_videos(study)}


def relation_to_videos(study: Study) -> dict[str, dict[str, float]]:
    """For each feature: the share of its variance between videos, and how their means follow their lengths."""
    assert study.features is not None
    features = study.features.drop(columns=["observer", "stimulus", "label"])
    by_video = features.groupby(study.features["stimulus"].astype(str))
    lengths = study.trials["frames"].groupby(study.trials["stimulus"].astype(str)).median()
    between = by_video.transform("mean").var() / features.var()
    correlation = by_video.mean().corrwith(lengths, method="spearman")
    return {name: {"between_videos": between[name], "with_length": correlation[name]} for name in features}
