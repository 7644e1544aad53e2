"""Which figures a report has, by their files' names."""

from collections.abc import Iterator
from dataclasses import replace

from veracity.report import data_figures, effect_figure
from veracity.report.results import Results
from veracity.report.style import Plot
from veracity.study.study import Study


def public_plots(results: Results) -> Iterator[tuple[str, Plot]]:
    """For plots/: only those that have something to show."""
    for question, effect in results.public_effects.items():
        for name, term in effect.terms.items():
            if term.curves:
                yield results.plot_name(question, name), Plot(term.table(), effect_figure.draw(term))
    for question, terms in results.robustness.items():
        for name, robustness in terms.items():
            yield results.plot_name(question, name, "robustness"), robustness.plot()
    if results.lengths_vary:
        yield "lengths", data_figures.lengths(_with_classes(results), results.frames)
    if results.classifiers:
        # Imported here, since a project that lists no model should not wait for them.
        from veracity.report.score_figures import accuracy, audit
        from veracity.report.training_figures import errors, learning_curves, pruning

        for draw in (accuracy, audit, learning_curves, errors, pruning):
            if plot := draw(results.classifiers):
                yield draw.__name__, plot


def _with_classes(results: Results) -> Study:
    """Where a study has no label, the main question's conditions stand in."""
    trials = results.study.trials
    if (trials["label"] != "").any():
        return results.study
    return replace(results.study, trials=trials.assign(label=results.conditions.classify(trials).astype(str)))


def private_plots(results: Results) -> Iterator[tuple[str, Plot]]:
    """With the curves that are nearly one person's. Never committed."""
    for question, effect in results.effects.items():
        for name, term in effect.terms.items():
            if file_name := results.private_plot_name(question, name):
                yield file_name, Plot(term.table(), effect_figure.draw(term))
