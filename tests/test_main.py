"""What the `veracity` command says of itself, and how it ends when it is cut short."""

import os
import subprocess
import sys

import pytest

from veracity import __version__
from veracity.cli.main import main

COMMAND = "from veracity.cli import main, power; power.run = lambda options: {}; main.main(['power', '--effect', '1'])"


def run(body, **streams):
    script = "import signal; " + COMMAND.format(body)
    return subprocess.run([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True, check=False, **streams)


@pytest.mark.parametrize(("arguments", "words"), [([], "predict"), (["--version"], __version__)])
def test_it_gives_its_commands_or_its_version(arguments, words, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(arguments)
    assert words in capsys.readouterr().out


def test_a_reader_that_has_left_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    result = run("print('a line')", stdout=writing)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, "")


@pytest.mark.parametrize("ending", ["exec('raise KeyboardInterrupt')", "signal.raise_signal(signal.SIGTERM)"])
def test_an_interruption_leaves_no_traceback(ending):
    result = run(ending)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")
