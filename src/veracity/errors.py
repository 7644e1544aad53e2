"""The one error that users are shown without a traceback."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class VeracityError(Exception):
    """Something that the user can put right. The message names the place and the cause."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Around a whole command or stage."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that workers stop and drafts go, either way
    if signal.getsignal(signal.SIGINT) is signal.SIG_DFL:  # as a stage has it while it imports
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    except (VeracityError, OSError) as error:
        sys.unraisablehook = lambda _: None  # on a full disk, closing what was half written fails too
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
