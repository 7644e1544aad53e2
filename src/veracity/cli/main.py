"""Parse the command line and hand over to a command, which imports only what it uses."""

import argparse
import errno
import io
import os
import sys

from veracity import __version__
from veracity.cli import compare, init, inspect, locate, power, predict, upgrade
from veracity.errors import plain_errors

_CLOSED_PIPE = errno.EINVAL if os.name == "nt" else errno.EPIPE
COMMANDS = {
    "init": init,
    "inspect": inspect,
    "compare": compare,
    "predict": predict,
    "power": power,
    "locate": locate,
    "upgrade": upgrade,
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="veracity", description="Tools around the pupil-veracity pipeline.")
    parser.add_argument("--version", action="version", version=f"pupil-veracity {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        command.add_arguments(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    options = parser.parse_args((sys.argv[1:] if arguments is None else arguments) or ["--help"])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows code page lacks most letters
    with plain_errors():
        try:
            COMMANDS[options.command].run(options)
            sys.stdout.flush()
        except OSError as error:
            if error.errno != _CLOSED_PIPE or error.filename:
                raise
            # As into `head`, which has read all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)
