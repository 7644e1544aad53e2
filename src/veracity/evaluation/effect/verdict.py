"""The verdict: one test, fixed in advance, of whether the classes' pupils differ, and its controls."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from veracity.errors import VeracityError
from veracity.evaluation.effect.comparison import Comparison
from veracity.evaluation.effect.controls import DIFFERS, any_differences, check
from veracity.evaluation.effect.curves import class_curves
from veracity.evaluation.effect.pairs import MOST_CLASSES, Pair, pairs_of
from veracity.evaluation.effect.responses import EffectParams, Responses
from veracity.evaluation.effect.result import Control, Effect, Peak, PopulationTest, Window
from veracity.evaluation.effect.rivals import baseline_rival, rivals, unchecked
from veracity.evaluation.effect.scan import Windows
from veracity.evaluation.effect.traces import Corrected, regressed, subtracted
from veracity.params import Params
from veracity.signals.clean import check_classes_remain
from veracity.signals.prepare import Preprocessing
from veracity.study.design import PLURALS, Design
from veracity.study.study import Study

_MILLIMETRES = (1.5, 9)  # no tracker says its unit, but only this one gives a pupil such a size
_FEWEST_FOR_SLOPES = 40  # trials. The intervals take the slopes on the baseline as known


def find_effect(study: Study, params: Mapping[str, Any] | None = None) -> Effect:
    """Whether, when and how much the classes' pupils differ, in new observers and on new material.

    `study` is as it was read, or as `strict` cleans it. `params` are changes to params.yaml.

    >>> effect = vr.find_effect(vr.simulate(), {"effect.window_ms": [500, 1000]})
    >>> effect.verdict, effect.analysed_ms
    ('effect', (500.0, 1000.0))
    """
    params = Params.of(params)
    settings, seed = params.typed("effect", EffectParams), params.typed("seed", NonNegativeInt)
    responses = measure(study, params)
    design = responses.study.design
    pairs = pairs_of(design)
    found = _about_study(responses, design, pairs) | {"permutations": settings.permutations}
    if obstacle := _obstacle(responses, design, pairs):
        return Effect(**found, verdict="not shown", no_test=obstacle)

    traces = corrected(responses, design, pairs)
    windows = Windows.over(*responses.period, responses.rate)
    comparisons = Comparison.each(pairs, traces, windows, settings.permutations, seed)
    checked = _checked(responses, design, comparisons)
    standing = [(each, controls) for each, controls in checked if not _causes(controls)] or checked
    chosen, controls = standing[0]
    causes = _causes(controls)
    return Effect(
        **found,
        **_about_size(responses, design, chosen),
        verdict="not shown" if not chosen.shown else "confounded" if causes else "effect",
        p_value=None if chosen.pair.obstacle else chosen.p_value,
        no_test=chosen.pair.obstacle,
        windows=[window for each, _ in standing if each.shown for window in _windows(responses, each)],
        confounds=[control.name for control in controls if control.outcome != "same"],
        causes=causes,
        controls=controls,
        unchecked=unchecked(responses, design, [control.name for control in controls]),
        baseline_as_covariate=traces.covariate,
    )


def measure(study: Study, params: Params) -> Responses:
    """Check a study, and clean it unless it is clean."""
    study.check_labels()
    preprocessing = Preprocessing.of(params)
    study = preprocessing.cleaned(study, "strict") if len(study) else study
    if len(classes := study.trials["label"].unique()) < 2:
        check_classes_remain(study)
        found = f"every trial is of class “{classes[0]}”" if len(classes) else "there are no trials"
        raise VeracityError(f"{study.name}: {found}, and a comparison needs two classes")
    return Responses.of(study, params.typed("effect", EffectParams), preprocessing.clean.baseline_ms)


def corrected(responses: Responses, design: Design, pairs: list[Pair]) -> Corrected:
    """The baseline is a covariate only within observers, since their own levels last.

    It is not if it differs by class, a difference that a covariate would pass on.
    """
    useful = design.compares_within("observer") and len(design) >= _FEWEST_FOR_SLOPES
    if useful and any_differences(pairs, [baseline_rival(responses)])[0] >= DIFFERS:
        return regressed(responses, design)
    return subtracted(responses)


def unit_of(responses: Responses) -> str:
    if responses.study.signed:
        return "recorded units"
    return "mm" if _MILLIMETRES[0] <= np.median(responses.baselines) <= _MILLIMETRES[1] else "tracker units"


def _obstacle(responses: Responses, design: Design, pairs: list[Pair]) -> str | None:
    """Why there is not even a difference to describe."""
    if len(design.classes) > MOST_CLASSES:
        return f"there are {len(design.classes):,} classes, and at most {MOST_CLASSES} are compared"
    if responses.period[0] >= responses.period[1]:
        return "the trials end with their baseline"
    if not pairs:
        return "there are no two classes to compare"
    return next((pair.obstacle for pair in pairs if not pair.contrast.levels), None)


def _checked(
    responses: Responses, design: Design, comparisons: list[Comparison]
) -> list[tuple[Comparison, list[Control]]]:
    """The pairs that differ, or with none the strongest, each with its controls."""
    checked, p_values = [], None
    for each in [each for each in comparisons if each.shown] or comparisons[:1]:
        others = rivals(responses, design, slice(*responses.edges[[each.main.start, each.main.stop]]))
        if p_values is None:
            p_values = any_differences([other.pair for other in comparisons], others)
        checked.append((each, check(each, others, p_values)))
    return checked


def _causes(controls: list[Control]) -> list[str]:
    return [control.name for control in controls if control.outcome in ("explains", "inseparable")]


def _windows(responses: Responses, comparison: Comparison) -> list[Window]:
    windows, (first, second) = [], comparison.pair.classes
    for stretch in sorted(comparison.stretches, key=lambda stretch: stretch.start):
        start, end = responses.span_ms(stretch.start, stretch.stop)
        larger = comparison.pointwise.size[stretch.start : stretch.stop].sum() > 0
        classes = (first, second) if larger else (second, first)
        windows.append(Window(start_ms=start, end_ms=end, p_value=comparison.p_values[stretch.window], classes=classes))
    return windows


def _about_study(responses: Responses, design: Design, pairs: list[Pair]) -> dict[str, Any]:
    study, baseline = responses.study, responses.baseline_frames
    used = np.zeros(len(study), bool)
    for pair in pairs:
        used[pair.rows] = True
    rare = ~np.isin(study.trials["label"].to_numpy(str), [name for pair in pairs for name in pair.classes])
    left_out = {"a class too rare to test": ~used & rare, "a label unlike its group's": ~used & ~rare} if pairs else {}
    return {
        "unit": unit_of(responses),
        "observers": int(design.groups("observer").max()) + 1,
        "trials": int(used.sum()) or len(study),
        "left_out": {reason: int(rows.sum()) for reason, rows in left_out.items() if rows.any()},
        "analysed_ms": responses.span_ms(*responses.period),
        "baseline_ms": responses.ms(np.array([baseline.start, baseline.stop])).tolist(),
        "share_used": (responses.edges[responses.period[1]] - responses.onset) / study.trials["length"].median(),
        "pairs": len(pairs),
        "simulated": study.simulated,
    }


def _about_size(responses: Responses, design: Design, chosen: Comparison) -> dict[str, Any]:
    main, pointwise, times = chosen.main, chosen.pointwise, responses.times_ms
    size, interval = chosen.size_in(main)
    overall_size, overall_interval = chosen.size(*responses.period)
    top = main.start + int((np.sign(size) * pointwise.size[main.start : main.stop]).argmax())
    percent = None if responses.study.signed else 100 / responses.baselines[chosen.pair.rows].mean()
    tested, classes = chosen.pair.obstacle is None, design.classes.tolist()
    means, bands = class_curves(design, chosen.traces)
    return {
        "classes": chosen.pair.classes,
        "size": size,
        "interval": interval if tested else None,
        "size_window_ms": responses.span_ms(main.start, main.stop),
        "percent": percent and percent * size,
        "percent_interval": [percent * bound for bound in interval] if tested and percent else None,
        "overall_size": overall_size,
        "overall_interval": overall_interval if tested else None,
        "peak": Peak(time_ms=times[top], size=pointwise.size[top], percent=percent and percent * pointwise.size[top]),
        "observers_showing": chosen.observers_showing(),
        "tests": [
            PopulationTest(
                over=PLURALS[scan.population.level],
                units=len(scan.population.shares),
                exchange=scan.exchange,
                p_value=min(scan.p_values[chosen.ranking[0]] * chosen.pairs, 1),
            )
            for scan in chosen.scans
        ],
        "curves": {
            "time_ms": times.tolist(),
            "means": dict(zip(classes, means.tolist(), strict=True)),
            "bands": dict(zip(classes, bands.tolist(), strict=True)),
            "difference": pointwise.size.tolist(),
            "difference_band": pointwise.reach().tolist(),
        },
    }
