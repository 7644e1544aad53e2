"""metrics/report.md, from the template beside this file."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from veracity import __version__
from veracity.evaluation.audit import CONTROLS
from veracity.evaluation.effect.controls import DIFFERS
from veracity.evaluation.effect.words import named, rounded
from veracity.evaluation.scores import FEWEST_OBSERVERS
from veracity.evaluation.statistics import SIGNIFICANCE
from veracity.provenance import flatten_params
from veracity.report.quality import count_notes
from veracity.report.results import METHOD_TITLES, Results
from veracity.signals.prepare import Preprocessing
from veracity.study.design import PLURALS
from veracity.text import markdown


def page(results: Results) -> str:
    """Every value that the template prints is escaped, and its wrapped lines are joined into paragraphs."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        finalize=markdown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": lambda value: f"{value:,.6g}" if isinstance(value, float) else f"{value:,}",
        "short": rounded,
        "percent": lambda share: "" if share is None else f"{share:.1%}",
        "p": lambda value: f"{value:.2g}" if value >= 1e-4 else "< 0.0001",
        "quoted": lambda name: f"“{name}”",
        "counted": lambda count, noun: f"{count:,} {noun if count == 1 else PLURALS.get(noun, f'{noun}s')}",
        "named": named,
        "flat": flatten_params,
    }
    text = environment.get_template("report.md.j2").render(
        vars(results),
        results=results,
        effect=results.public_effect,
        preprocessing=Preprocessing.of(results.params),
        notes=count_notes(results.study),
        version=__version__,
        CONTROLS=CONTROLS,
        DIFFERS=DIFFERS,
        FEWEST_OBSERVERS=FEWEST_OBSERVERS,
        METHOD_TITLES=METHOD_TITLES,
        PLURALS=PLURALS,
        SIGNIFICANCE=SIGNIFICANCE,
    )
    text = re.sub(r"(?<=\S) *\n(?![|-] ) *(?=\S)", " ", text)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(" ".join(line.split()) for line in text.split("\n"))).strip() + "\n"
