"""Say how many observers and stimuli an effect needs, from a pilot study's noise or the simulator's."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

from veracity.errors import VeracityError

if TYPE_CHECKING:
    from veracity.params import Params
    from veracity.project import Project
    from veracity.stats.power import Forecast, Plan
    from veracity.study.study import Study

_SIMULATED_PILOT = {"observers": 60, "videos": 150}  # large, so that its noise is the simulator's and no sample's
_MOST_SIZES = 20  # rows, or columns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        nargs="?",
        metavar="FOLDER",
        help="a pilot study (default: the simulator or, with --term, --formula or --question, the project's study)",
    )
    parser.add_argument("--effect", type=float, required=True, help="the term's size, in the study's unit; it lasts")
    parser.add_argument("--window", type=float, nargs=2, metavar="MS", help="the effect is only from here to here")
    parser.add_argument("--term", help="which term has the effect, such as load:group (default: the formula's first)")
    parser.add_argument("--formula", help="in place of the question's, such as 'load * group'")
    parser.add_argument("--question", metavar="NAME", help="one of params.yaml's `questions` (default: `effect`)")
    parser.add_argument("--study", type=Path, metavar="YAML", help="the study.yaml that describes FOLDER")
    parser.add_argument("--power", type=float, default=0.8, help="the chance of finding it (default: 0.8)")
    parser.add_argument(
        "--observers", default=[10, 20, 40, 80], help="the table's rows", type=int, nargs="+", metavar="N"
    )
    parser.add_argument(
        "--stimuli", "--trials", default=[20, 40, 80, 160], help="its columns", type=int, nargs="+", metavar="N"
    )
    parser.add_argument(
        "--labels",
        choices=["stimulus", "observer", "trial"],
        help="what a simulated label belongs to (default: stimulus)",
    )


def run(options: argparse.Namespace) -> None:
    from veracity.parallel import RunParams
    from veracity.params import Params
    from veracity.project import Project
    from veracity.stats.power import Plan
    from veracity.text import markdown_table, printable

    has_pilot = bool(options.folder or options.term or options.formula or options.question or options.study)
    _check(options, has_pilot)
    project = Project.here()
    params = project.params if project else Params.of()
    asked = _question(options, params) if has_pilot else None
    pilot = _read_pilot(options, project, params) if has_pilot else _simulated_pilot(options)
    plan = Plan.of(pilot, asked, effect=options.effect, term=options.term, window_ms=options.window)
    rows = plan.table(options.observers, options.stimuli, options.power, params.typed("run", RunParams))

    first, second = plan.size_names
    header = [first.capitalize(), *(f"{count} {second}" for count in options.stimuli), f"For {options.power:.0%}"]
    lines = [
        [
            count,
            *(_chance(forecast, with_range=has_pilot) for forecast in row.forecasts),
            f"{row.needed:,} {second}" if row.needed else f"more {first}",
        ]
        for count, row in zip(options.observers, rows, strict=True)
    ]
    notes = _notes(plan, has_pilot)
    if any(None in row.forecasts for row in rows):
        notes.append("A dash is a study too small to test the term.")
    text = [_title(plan, options), "", *markdown_table(header, lines).splitlines(), "", *notes]
    print("\n".join(map(printable, text)))


def _check(options: argparse.Namespace, has_pilot: bool) -> None:
    from veracity.stats.power import LARGEST, SMALLEST

    if not 1e-30 < abs(options.effect) < 1e30:
        raise VeracityError("--effect should be a size other than 0")
    if not 0.05 < options.power < 1:
        raise VeracityError("--power should lie between 0.05 and 1")
    if options.window and not -math.inf < options.window[0] < options.window[1]:
        raise VeracityError("--window should be a start and a later end, in milliseconds")
    if not all(SMALLEST <= count <= LARGEST for count in (*options.observers, *options.stimuli)):
        raise VeracityError(f"--observers and --stimuli should be from {SMALLEST} to {LARGEST:,}")
    if max(len(options.observers), len(options.stimuli)) > _MOST_SIZES:
        raise VeracityError(f"--observers and --stimuli may each list {_MOST_SIZES} sizes")
    if has_pilot and options.labels:
        raise VeracityError("--labels is for the simulator: a pilot study has its own design")
    if not has_pilot and abs(options.effect) > 1:
        raise VeracityError("the simulator's --effect is in mm, and at most 1. For another unit, give a pilot study")


def _question(options: argparse.Namespace, params: "Params") -> "Params":
    from veracity.stats.formula import parse_formula
    from veracity.stats.settings import MAIN, questions_of
    from veracity.text import listed

    questions = questions_of(params)
    name = options.question or MAIN
    if name not in questions:
        raise VeracityError(f"--question is {name!r}, but params.yaml asks only {listed(questions, 40)}")
    if not options.formula:
        return questions[name]
    parse_formula(options.formula)  # before the recordings are read
    return questions[name].changed({"effect.formula": options.formula})


def _read_pilot(options: argparse.Namespace, project: "Project | None", params: "Params") -> "Study":
    """The project's study.yaml describes its own recordings, and a folder that has none."""
    import veracity as vr

    if options.folder:
        folder = options.folder.expanduser()
    elif project:
        folder = project.recordings
    else:
        raise VeracityError("--term, --formula, --question and --study need a pilot: give its FOLDER")
    settings = options.study
    if project and not settings and not ((folder / "study.yaml").exists() and _is_another(folder, project)):
        settings = project.settings
    return vr.read_study(folder, params.typed("ingest.rate", float), settings=settings)


def _is_another(folder: Path, project: "Project") -> bool:
    return folder.resolve() != project.recordings.resolve()


def _simulated_pilot(options: argparse.Namespace) -> "Study":
    """It has the effect, since observers who respond more strongly to it add to the noise."""
    import veracity as vr
    from veracity.simulation.kinds import Kind

    return vr.simulate({"demo": _SIMULATED_PILOT | {"effect": options.effect}}, Kind(options.labels or "stimulus"))


def _title(plan: "Plan", options: argparse.Namespace) -> str:
    from veracity.stats.words import scale_of

    scale = scale_of(plan.question.responses)
    predictors = plan.question.model.matrix.terms[plan.term]
    slopes = " and ".join(each.name for each in predictors if not each.levels)
    factors = sum(bool(each.levels) for each in predictors)
    kind = " of ".join(["a difference", *["differences"] * (factors - 1)]) if factors else "a slope"
    size = f"{options.effect:g} {scale['unit']}" + (f" for each unit of {slopes}" if slopes else "")
    if options.window:
        shape = "from {:,g} to {:,g} ms".format(*options.window)
    else:
        shape = "that rises within a second and lasts"
    term = "" if plan.question.settings.formula == "label" else f", in the term {plan.term}"
    return f"The chance of finding {kind} of {size} {shape}{term}:"


def _chance(forecast: "Forecast | None", *, with_range: bool) -> str:
    if forecast is None:
        return "-"
    spread = f" ({100 * forecast.low:.0f} to {100 * forecast.high:.0f})" if with_range else ""
    return f"{forecast.power:.0%}{spread}"


def _notes(plan: "Plan", has_pilot: bool) -> list[str]:
    from veracity.stats.power import RANGE

    responses = plan.question.responses
    start, end = responses.span_ms(responses.period)
    if responses.window_is_fixed or responses.settings.period_ms or responses.settings.lock:
        what = "The test takes the mean" if responses.window_is_fixed else "The test looks"
        time = f"{what} from {start:,.0f} to {end:,.0f} ms after {responses.settings.lock or 'the onset'}."
    else:
        time = f"Trials last {end:,.0f} ms."
    if not has_pilot:
        return [f"{time} The noise is simulated: a pilot study of your own will say more."]
    counts = (f"{count:,.0f} {name}" for count, name in zip(plan.variation.counts, plan.size_names, strict=True))
    notes = [
        f"{time} The noise is the pilot's, measured on {' and '.join(counts)}.",
        f"In brackets is the {RANGE:.0%} range that a pilot of that size leaves.",
    ]
    first, *others = plan.question.model.matrix.comparisons(plan.term)
    if others:
        notes.append(
            f"The effect is in {first.name}, with all other levels midway. "
            f"The test allows for all {len(others) + 1:,} contrasts."
        )
    if not plan.variation.tells_noise_apart:
        notes.append(
            "The pilot has too few trials to tell their noise from the observers' own, "
            "so the table understates what more trials would gain."
        )
    return notes
