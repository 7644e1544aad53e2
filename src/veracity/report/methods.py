"""The methods paragraph, made from the parameters."""

from veracity.models.registry import build_model
from veracity.report.finding import PLURALS
from veracity.report.results import Results
from veracity.text import markdown

_SCALING = {
    "minmax": "Each eye's trace was scaled to the range 0 to 1",
    "observer": "Each eye was z-scored over that observer's own traces (under `strict`, the cut ones), using no label",
    "none": "Traces were not scaled",
}


def methods(results: Results) -> str:
    return " ".join([*_preprocessing(results), *_evaluation(results), *_models(results)])


def _preprocessing(results: Results) -> list[str]:
    clean, normalize, rate = results.params["clean"], results.params["normalize"], results.study.rate
    frames = results.frames
    rejected = {
        "tukey": "those more than {fence} interquartile ranges beyond the quartiles (Tukey) were interpolated linearly",
        "speed": "those whose dilation speed was more than {mads} MADs above the median, with {padding_ms} ms round "
        "gaps over {min_gap_ms} ms, were interpolated linearly, and the trace was low-passed at {low_pass_hz} Hz "
        "(Kret and Sjak-Shie 2019)",
    }[clean["method"]].format(**clean)
    baseline = f", the median of the first {normalize['baseline_ms']} ms was subtracted," * bool(
        normalize["baseline_ms"]
    )
    return [
        f"Recordings were put on an even {rate:g} Hz clock.",
        f"Under `strict`, each trial was first cut to {frames} frames ({frames / rate:.3g} s) from its onset.",
        f"An eye with more than {float(clean['max_missing']):.0%} of its samples missing was dropped.",
        f"In the others, missing samples and {rejected}.",
        f"{_SCALING[normalize['method']]}{baseline} and the eyes were averaged.",
    ]


def _evaluation(results: Results) -> list[str]:
    cv, sentences = results.params["cv"], []
    audited = _times(results.params["audit"]["repeats"])
    if "strict" in results.protocols:
        strict = results.audit["controls"].get("strict", {})
        sentences.append(
            f"`strict` held out whole {PLURALS[strict.get('held_out', 'observer')]} in class-balanced folds."
        )
    if "paper" in results.protocols:
        sentences.append("`paper` used whole trials in stratified random folds.")
    return [
        *sentences,
        f"Cross-validation had up to {cv['folds']} folds, was run {_times(cv['repeats'])} from seed "
        f"{results.params['seed']}, and scored the last epoch.",
        "Intervals are t intervals over the held-out groups, with the variance doubled for overlapping training sets.",
        f"The audit's controls and each deal of the permutation test were cross-validated {audited}.",
    ]


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _models(results: Results) -> list[str]:
    sentences = []
    for name in results.models:
        model = build_model(name, results.params)
        sections = model.sections()
        settings = [f"{key} {value}" for section in sections for key, value in results.params[section].items()]
        summary = model.summary.format(window=results.params["reshape"]["window"])
        sentences.append(f"`{name}` is {summary} ({markdown(', '.join(settings).replace('_', ' '))}).")
    return sentences
