"""Say how many observers and stimuli an effect needs, from a pilot study's noise or the simulator's."""

import argparse
import math
from pathlib import Path

from veracity.cli.inspect import project_params
from veracity.errors import VeracityError

_SIMULATED_PILOT = {"observers": 60, "videos": 150}  # large, so that its noise is the simulator's and no sample's


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER", help="a pilot study (default: the simulator)")
    parser.add_argument("--effect", type=float, required=True, help="a lasting dilation, in the study's unit")
    parser.add_argument("--window", type=float, nargs=2, metavar="MS", help="the effect is only from here to here")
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
    import veracity as vr
    from veracity.evaluation.effect.power import LARGEST, SMALLEST, Pilot
    from veracity.simulation.kinds import Kind
    from veracity.text import markdown_table

    if not options.effect or not math.isfinite(options.effect):
        raise VeracityError("--effect should be a size other than 0")
    if not 0.05 < options.power < 1:
        raise VeracityError("--power should lie between 0.05 and 1")
    if not all(SMALLEST <= count <= LARGEST for count in (*options.observers, *options.stimuli)):
        raise VeracityError(f"--observers and --stimuli should be from {SMALLEST} to {LARGEST:,}")
    if options.folder and options.labels:
        raise VeracityError("--labels is for the simulator: a pilot study has its own design")
    if options.folder:
        params = project_params()
        pilot = Pilot.of(vr.read_study(options.folder, params.typed("ingest.rate", float), labelled=True), params)
    elif abs(options.effect) > 1:
        raise VeracityError("the simulator's --effect is in mm, and at most 1. For another unit, give a pilot study")
    else:
        study = vr.simulate({"demo": _SIMULATED_PILOT | {"effect": options.effect}}, Kind(options.labels or "stimulus"))
        pilot = Pilot.of(study)
    effect, (first, second) = pilot.dilation(options.effect, options.window), pilot.sizes

    shape = (
        "from {:,g} to {:,g} ms".format(*options.window) if options.window else "that rises within a second and lasts"
    )
    print(f"The chance of finding a difference of {options.effect:g} {pilot.unit} {shape}:\n")
    header = [first.capitalize(), *(f"{count} {second}" for count in options.stimuli), f"For {options.power:.0%}"]
    rows = []
    for count in options.observers:
        needed = pilot.needs(effect, count, options.power)
        powers = (f"{pilot.power(effect, count, other):.0%}" for other in options.stimuli)
        rows.append([count, *powers, f"{needed:,} {second}" if needed else f"more {first}"])
    print(markdown_table(header, rows), end="\n\n")
    counts = (f"{sample.count:,.0f} {name}" for sample, name in zip(pilot.samples, pilot.sizes, strict=True))
    source = f"the pilot's, measured on {' and '.join(counts)}, so the table is as uncertain as they are few"
    print(f"Trials last {pilot.responses.span_ms(*pilot.responses.period)[1]:,.0f} ms.", end=" ")
    print(f"The noise is {source if options.folder else 'simulated: a pilot study of your own will say more'}.")
    if not pilot.noise.any():
        print(
            "The pilot has too few trials to tell their noise from the observers' own, so the table understates power."
        )
