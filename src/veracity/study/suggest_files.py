"""A pattern for `files` that takes in the recordings and nothing else, and finds names in their paths."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile

_PLACEHOLDER = r"\{(?:observer|trial)\}"
_ENDING = re.compile(r"(?:\.[A-Za-z0-9]+)?(?:\.gz)?$", re.IGNORECASE)


def file_patterns(paths: list[str], others: list[str], roles: Sequence[str], usual: Sequence[str] = ()) -> list[str]:
    """One for each suffix and depth. `roles` are the names that the path must give, the observer first.

    `usual` are the patterns that the tracker's software follows in a file's name, up to the suffix.
    """
    groups = defaultdict(list)
    for path in paths:
        ending = _ENDING.findall(path)[0]
        groups[ending, path.count("/")].append(path.removesuffix(ending))
    patterns = []
    for (ending, _), stems in groups.items():
        fitting = [
            pattern + ending
            for pattern in chain(_usual(stems, roles, usual), _inferred(stems, roles))
            if all(names_in(stem, pattern) is not None for stem in stems)
        ]
        patterns.append(min(fitting, key=lambda pattern: len(taken(others, [pattern]))))
    return patterns


def taken(paths: list[str], patterns: list[str]) -> list[str]:
    return [path for path in paths if any(names_in(path, pattern) is not None for pattern in patterns)]


def names_in(path: str, pattern: str) -> dict[str, str] | None:
    parts = re.findall(f"{_PLACEHOLDER}|.", pattern, re.DOTALL)
    wild = {"*": "[^/]*", "?": "[^/]"} | {f"{{{role}}}": f"(?P<{role}>[^/]+)" for role in ("observer", "trial")}
    found = re.fullmatch("".join(wild.get(part, re.escape(part)) for part in parts), path)
    return found.groupdict() if found else None


def _usual(stems: list[str], roles: Sequence[str], usual: Sequence[str]) -> Iterator[str]:
    folders = [_literal(set(names)) for names in zip(*(stem.split("/")[:-1] for stem in stems), strict=True)]
    if list(roles) == ["observer"] and "*" not in folders:
        yield from ("/".join([*folders, name]) for name in usual)


def _inferred(stems: list[str], roles: Sequence[str]) -> Iterator[str]:
    """The first part of the paths that varies is the observer, and the last that varies for one observer the trial."""
    rows = _parts(stems)
    columns = [set(column) for column in zip(*rows, strict=True)]
    parts = [_literal(column) for column in columns]
    names = [at for at in range(0, len(columns), 2) if "" not in columns[at]]
    varying = [at for at in names if len(columns[at]) > 1]
    if "observer" in roles:
        # Where one thing varies and two are needed, it is the trial of a single observer.
        alone = len(varying) < len(roles) and names[0] not in varying
        observer = names[0] if alone else varying[0]
        parts[observer] = "{observer}"
        varying = [at for at in varying if len({(row[observer], row[at]) for row in rows}) > len(columns[observer])]
    free = [at for at in names if parts[at] != "{observer}"]
    if "trial" in roles and free:
        parts[varying[-1] if varying else next((at for at in free if at >= 2 * stems[0].count("/")), free[-1])] = (
            "{trial}"
        )
    if not roles:  # the widest first, so that a recording that is added later is read too
        yield "/".join("*" * (stems[0].count("/") + 1))
    yield "".join(parts)
    if not roles and parts[-1] == "*":  # narrower, in case other files lie among them
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*columns[-1], strict=False))
        start = "".join(letters[0] for letters in shared)
        yield "".join([*parts[:-1], _literal({start}), "*"])


def _parts(stems: list[str]) -> list[list[str]]:
    """Names at the even places, and what parts them at the odd. A file's name is split if all split alike."""
    folders = [re.split("(/)", stem) for stem in stems]
    words = [re.split("(_)", folder[-1]) for folder in folders]
    if len({len(each) for each in words}) > 1 or any("" in each for each in words):
        words = [folder[-1:] for folder in folders]
    return [folder[:-1] + each for folder, each in zip(folders, words, strict=True)]


def _literal(names: set[str]) -> str:
    """A wildcard stands in for whatever a pattern would take for more than a letter."""
    return "*" if len(names) > 1 else re.sub(r"[][*?{}\\]", "?", next(iter(names)))
