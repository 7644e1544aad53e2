"""How large a study may be. Each limit is checked before the work that it guards."""

from veracity.errors import VeracityError

FILES = 100_000
BYTES = 200_000_000_000
ROWS = 50_000_000  # held at once: one observer's, or a whole file in which observers are mixed
TRIALS = 1_000_000
FRAMES = 200_000_000
WORKBOOK_CELLS = 30_000_000
UNPACKED_WORKBOOK_BYTES = 1_000_000_000
SETTINGS_BYTES = 1_000_000
LINE_BYTES = 10_000_000
PREAMBLE_LINES = 200
# Lines that cannot be read are skipped up to here. Beyond it, the file is not what it is taken for.
ODD_LINES = 2
ODD_SHARE = 0.001
ODD_ASC_SHARE = 0.01
SLOWEST_HZ = 5.0
FASTEST_HZ = 4000.0


def refuse_above(limit: int, count: float, what: str, place: object, advice: str = "") -> None:
    """Raise an error that names `place` if there are more of `what` than the limit."""
    if count > limit:
        raise VeracityError(f"{place}: {count:,.0f} {what}, but the limit is {limit:,}. {advice}".strip())
