"""Parse the command line and hand over to a command, which imports only what it uses."""

import argparse
import sys

from veracity.cli import compare, init, inspect, power, predict
from veracity.errors import VeracityError

COMMANDS = {"init": init, "inspect": inspect, "compare": compare, "predict": predict, "power": power}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="veracity", description="Tools around the pupil-veracity pipeline.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        command.add_arguments(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    options = parser.parse_args(arguments)
    try:
        COMMANDS[options.command].run(options)
    except (VeracityError, OSError) as error:
        sys.exit(f"error: {error}")
