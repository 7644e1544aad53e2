"""A pattern for `files` that takes in the recordings and nothing else, and finds names in their paths."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from veracity.io.files import NOT

_ROLES = ("observer", "block", "trial")
_PLACEHOLDER = rf"\{{(?:{'|'.join(_ROLES)})\}}"
# What trackers' software calls its exports, which names nobody.
_SOFTWARES = re.compile(r"(exports/\d+/)?pupil_positions$|(neon_player/)?(exports/[^/]+/)?3d_eye_states$")
_PERSON = re.compile(r"(p|pp|vp|s|id|sub|subj|subject|participant)-?\d+", re.IGNORECASE)
_ENDING = re.compile(r"(?:\.[A-Za-z0-9]+)?(?:\.gz)?$", re.IGNORECASE)


def file_patterns(paths: list[str], others: list[str], roles: Sequence[str], usual: Sequence[str] = ()) -> list[str]:
    """One for each suffix and depth, and then those that take `others` out again.

    `roles` are the names that no column gives: `observer`, `trial`, both or neither. `usual` are
    the patterns that the tracker's software follows in a file's name, up to the suffix.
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
        patterns.append(min(fitting, key=lambda pattern: len(_taken(others, [pattern]))))
    # study.yaml takes a name from every pattern, or from none.
    for role in ("{block}", "{trial}"):
        if not all(role in pattern for pattern in patterns):
            patterns = [pattern.replace(role, "*") for pattern in patterns]
    return patterns + [NOT + each for each in _unlike(_taken(others, patterns), paths)]


def _taken(paths: list[str], patterns: list[str]) -> list[str]:
    return [path for path in paths if any(names_in(path, pattern) is not None for pattern in patterns)]


def _unlike(strangers: list[str], paths: list[str]) -> list[str]:
    """Patterns that fit the strangers and no path: by their last word, else but for their numbers, else in full."""
    patterns: list[str] = []
    for stranger in (each for each in strangers if not _taken([each], patterns)):
        name = _literal({stranger})
        by_word = "*/" * name.count("/") + re.sub(r".*(?=[-_ ])", "*", name.rpartition("/")[2], count=1)
        patterns.append(
            next((each for each in (by_word, re.sub(r"\d+", "*", name)) if not _taken(paths, [each])), name)
        )
    return patterns


def names_in(path: str, pattern: str) -> dict[str, str] | None:
    parts = re.findall(f"{_PLACEHOLDER}|.", pattern, re.DOTALL)
    wild = {"*": "[^/]*", "?": "[^/]"} | {f"{{{role}}}": f"(?P<{role}>[^/]+)" for role in _ROLES}
    found = re.fullmatch("".join(wild.get(part, re.escape(part)) for part in parts), path)
    return found.groupdict() if found else None


def _usual(stems: list[str], roles: Sequence[str], usual: Sequence[str]) -> Iterator[str]:
    folders = [_literal(set(names)) for names in zip(*(stem.split("/")[:-1] for stem in stems), strict=True)]
    if list(roles) == ["observer"] and "*" not in folders:
        yield from ("/".join([*folders, name]) for name in usual)


def _inferred(stems: list[str], roles: Sequence[str]) -> Iterator[str]:
    """The observer is the part of the paths that looks like `P07`, or else the first that varies.

    Of the parts that vary for one observer, the last is the trial, and the first is the block if it takes that to tell
    the files apart.
    """
    rows, own = _parts(stems)
    columns = [set(column) for column in zip(*rows, strict=True)]
    parts = [_literal(column) for column in columns]
    names = [at for at in range(0, own, 2) if "" not in columns[at]] or [len(columns) - 1]
    varying, named = [at for at in names if len(columns[at]) > 1], list[int]()

    def told_apart(*more: int) -> int:
        return len({tuple(row[at] for at in (*named, *more)) for row in rows})

    if "observer" in roles:
        people = [at for at in (*varying, *names) if all(map(_PERSON.fullmatch, columns[at]))]
        named.append(next(iter(people + varying), names[0 if own < len(columns) else -1]))
        parts[named[-1]] = "{observer}"
    if "trial" in roles and (later := [at for at in varying if told_apart(at) > told_apart()]):
        named.append(later[-1])
        parts[named[-1]] = "{trial}"
    if "observer" in roles and (blocks := [at for at in varying if told_apart(at) > told_apart()]):
        parts[blocks[0]] = "{block}"
    if not roles:  # the widest first, so that a recording that is added later is read too
        yield "/".join("*" * (stems[0].count("/") + 1))
    yield "".join(parts)


def _parts(stems: list[str]) -> tuple[list[list[str]], int]:
    """Names at the even places, and what parts them at the odd; and how many come before the software's own.

    Files' names are split if they differ, and all split alike.
    """
    folders = [re.split("(/)", stem) for stem in stems]
    if all(tails := [_SOFTWARES.search(stem) for stem in stems]):
        return folders, len(folders[0]) - 1 - 2 * max(tail[0].count("/") for tail in tails if tail)
    words = [re.split("(_)", folder[-1]) for folder in folders]
    if len({len(each) for each in words}) > 1 or any("" in each for each in words) or len(stems) == 1:
        words = [folder[-1:] for folder in folders]
    rows = [folder[:-1] + each for folder, each in zip(folders, words, strict=True)]
    return rows, len(rows[0])


def _literal(names: set[str]) -> str:
    """A wildcard stands in for whatever a pattern would take for more than a letter."""
    return "*" if len(names) > 1 else re.sub(r"[][*?{}\\]", "?", next(iter(names)))
