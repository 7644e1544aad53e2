"""metrics/report.md, from the templates in the folder beside this file."""

import re

from markupsafe import Markup

from veracity import __version__
from veracity.provenance import flatten_params
from veracity.report import words
from veracity.report.quality import count_notes
from veracity.report.results import Results
from veracity.report.templating import environment
from veracity.signals.methods import cleaning_methods
from veracity.signals.prepare import Preprocessing
from veracity.signals.quality import FEWEST_OBSERVERS
from veracity.stats.level import DIFFERS, SIGNIFICANCE
from veracity.stats.words import PROPORTION, named, rounded
from veracity.text import counted, markdown, plural

_WRAPPED_LINE = re.compile(r"(?<=\S) *\n(?![|-] ) *(?=\S)")  # one that starts no row of a table and no item of a list


def page(results: Results) -> str:
    """The report in Markdown. Every value that is printed is escaped, and wrapped lines are joined into paragraphs."""
    templates = environment(finalize=_escaped)
    templates.filters |= {
        "number": words.number,
        "short": rounded,
        "with_interval": words.with_interval,
        "percent": words.percent,
        "p": words.p_value,
        "quoted": lambda name: f"“{name}”",
        "in_unit": lambda unit: f"as a proportion {unit}" if unit == PROPORTION else f"in {unit}",
        "plural": plural,
        "counted": counted,
        "named": named,
        "setting": words.setting,
        "flat": flatten_params,
        "cleaning_methods": cleaning_methods,
    }
    trials = results.study.trials
    text = templates.get_template("report.md.j2").render(
        results=results,
        params=results.params,
        study=results.study,
        cleaned=results.cleaned,
        strict=results.cleaned["strict"],
        effects=results.public_effects,
        classifiers=results.classifiers,
        preprocessing=Preprocessing.of(results.params),
        binocular=(trials["has_left"] & trials["has_right"]).any(),
        notes=count_notes(results.cleaned["strict"]),
        references=[],  # each section adds what it cites
        version=__version__,
        DIFFERS=DIFFERS,
        FEWEST_OBSERVERS=FEWEST_OBSERVERS,
        SIGNIFICANCE=SIGNIFICANCE,
    )
    lines = [" ".join(line.split()) for line in _WRAPPED_LINE.sub(" ", text).split("\n")]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip() + "\n"


def _escaped(value: object) -> Markup:
    """What a macro returns is `Markup`, and was escaped as the macro printed it."""
    return value if isinstance(value, Markup) else Markup(markdown(value))
