"""Write a saved model's probabilities for each trial and stimulus of a study, as CSV."""

import argparse
import sys
from pathlib import Path

from veracity.errors import VeracityError
from veracity.text import to_csv


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a saved model, or the folder that holds it")
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a study, with or without labels")
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="a new file (default: standard output)")


def run(options: argparse.Namespace) -> None:
    from veracity.saved.file import load_model
    from veracity.saved.predict import caveats, predict
    from veracity.study.read import read_study

    if options.output and options.output.exists():
        raise VeracityError(f"{options.output} exists already, and is left as it is")
    description, weights = load_model(options.model / "model.safetensors" if options.model.is_dir() else options.model)
    study = read_study(options.folder, description.rate, labelled=False)
    table = predict(description, weights, study)
    content = to_csv(table).encode()
    if options.output:
        options.output.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()

    print("\n".join(caveats(description, weights, study, table)), file=sys.stderr)
