"""Names as people type them: the same name in another case or with other spaces is the same name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping


def tidy(cell: object) -> str:
    """The text of a cell, with single spaces. The number 7 reads "7", and the text "007" stays."""
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return " ".join(unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", str(cell))).split())


def key(name: object) -> str:
    return tidy(name).replace(" ", "").casefold()


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts P2 before P10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), key(name)), key(name)


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each spelling to the commonest one with the same key."""
    usual: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        usual.setdefault(key(name), name)
    return {name: usual[key(name)] for name in counts}


def unify(names: Iterable[str]) -> dict[str, str]:
    return usual_spellings(Counter(names))


def listed(names: Iterable[object], most: int = 8) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(str(name) for name in names[:most]) + more


def printable(text: str) -> str:
    """Escape whatever a terminal would act on instead of showing."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
