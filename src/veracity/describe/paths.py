"""A pattern for `files` that takes in the recordings and nothing else, and finds names in their paths."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from veracity.describe.draft import Draft
from veracity.describe.messages import literal
from veracity.describe.yaml_text import quoted
from veracity.errors import VeracityError
from veracity.io.files import NOT, PLACEHOLDER, find_files
from veracity.text import listed

# What trackers' software calls its exports, which names nobody.
_SOFTWARES = re.compile(
    r"((exports/\d+/)?pupil_positions|(neon_player/)?(exports/[^/]+/)?3d_eye_states|gazedata|(segments/\d+/)?livedata)$"
)
_PERSON = re.compile(r"(p|pp|vp|s|id|sub|subj|subject|participant)-?\d+", re.IGNORECASE)
_ENDING = re.compile(r"(?:\.[A-Za-z0-9]+)?(?:\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    """Paths from the folder, with forward slashes: the recordings', and every other file's."""

    folder: Path
    paths: list[str]
    others: list[str]

    @property
    def first(self) -> Path:
        return self.folder / self.paths[0]

    def matching(self, pattern: str) -> set[str]:
        """The paths that reading would take for this pattern."""
        try:
            files = find_files(self.folder, [re.sub(PLACEHOLDER, "?*", pattern)])
        except VeracityError:
            return set()
        return {path.relative_to(self.folder).as_posix() for path in files}


def set_files(draft: Draft, found: Found, roles: Sequence[str], usual: Sequence[str] = ()) -> None:
    """Draft `files`.

    `roles` are the names to take from the paths, where they have them: `observer`, `trial` or `block`.
    `usual` are the patterns that the tracker's software follows in a file's name, up to the suffix.
    """
    patterns = _patterns(found, roles, usual)
    named = find_files(found.folder, patterns).values()
    observers = list(dict.fromkeys(names["observer"] for names in named if "observer" in names))
    remark = ""
    if observers:
        remark = f"observers: {len(observers):,}. Is each one person?"
        draft.asides.append(f"The observers are {listed(map(quoted, observers), 3)}. Is each one person?")
    draft.set("files", patterns, remark)


def drafted_files(draft: Draft) -> list[str]:
    patterns = draft.get("files")
    return [patterns] if isinstance(patterns, str) else patterns


def _patterns(found: Found, roles: Sequence[str], usual: Sequence[str]) -> list[str]:
    """One for each suffix and depth, and then those that take other files out again."""
    groups = defaultdict(list)
    for path in found.paths:
        ending = _ENDING.findall(path)[0]
        groups[ending, path.count("/")].append(path)
    patterns = []
    taken: set[str] = set()
    for (ending, _), paths in groups.items():
        stems = [path.removesuffix(ending) for path in paths]
        candidates = [*_usual(stems, roles, usual), *_inferred(stems, roles)]
        matches = {each + ending: found.matching(each + ending) for each in candidates}
        fitting = [pattern for pattern, matched in matches.items() if matched.issuperset(paths)]
        if not fitting:
            raise VeracityError(f"{found.folder / paths[0]}: no pattern for `files` fits this path. Rename it")
        narrowest = min(fitting, key=lambda pattern: len(matches[pattern]))
        patterns.append(narrowest)
        taken |= matches[narrowest]
    # study.yaml takes a name from every pattern, or from none.
    for role in ("{block}", "{trial}"):
        if not all(role in pattern for pattern in patterns):
            patterns = [pattern.replace(role, "*") for pattern in patterns]
    strangers = [path for path in found.others if path in taken]
    return patterns + [NOT + each for each in _only_fitting(strangers, found)]


def _only_fitting(strangers: list[str], found: Found) -> list[str]:
    """Patterns that fit the strangers and no recording: by their last word, or but for their numbers, or in full."""
    patterns = []
    covered: set[str] = set()
    too_wide: set[str] = set()
    for stranger in strangers:
        if stranger in covered:
            continue
        in_full = literal(stranger)
        name = in_full.rpartition("/")[2]
        by_word = "*/" * in_full.count("/") + re.sub(r".*(?=[-_ ])", "*", name, count=1)
        for pattern in (by_word, re.sub(r"\d+", "*", in_full), in_full):
            if pattern in too_wide:
                continue
            matched = found.matching(pattern)
            if matched.isdisjoint(found.paths):
                patterns.append(pattern)
                covered |= matched
                break
            too_wide.add(pattern)
    return patterns


def _usual(stems: list[str], roles: Sequence[str], usual: Sequence[str]) -> Iterator[str]:
    folders = {stem.rpartition("/")[0] for stem in stems}
    if "observer" in roles and "trial" not in roles and len(folders) == 1:
        folder = literal(folders.pop())
        yield from (f"{folder}/{name}".removeprefix("/") for name in usual)


def _inferred(stems: list[str], roles: Sequence[str]) -> Iterator[str]:
    """The observer is the part of the paths that looks like `P07`, or else the first that varies.

    Of the parts that vary for one observer, the last is the trial, and the first is the block if it takes that to tell
    the files apart.
    """
    if not roles:  # the widest first, so that a recording that is added later is read too
        yield "/".join("*" * (stems[0].count("/") + 1))
    rows = _parts(stems)
    values = [set(column) for column in zip(*rows, strict=True)]
    software = _parts_of_software(stems)
    names = [at for at in range(0, len(values) - software, 2) if "" not in values[at]] or [len(values) - 1]
    varying = [at for at in names if len(values[at]) > 1]
    places: dict[str, int] = {}

    def telling_more() -> list[int]:
        """The places that tell apart files which those named so far do not."""
        named = list(places.values())
        return [at for at in varying if _count_distinct(rows, [*named, at]) > _count_distinct(rows, named)]

    if "observer" in roles:
        people = [at for at in (*varying, *names) if all(map(_PERSON.fullmatch, values[at]))]
        last_resort = names[0] if software else names[-1]
        places["observer"] = [*people, *varying, last_resort][0]
    if "trial" in roles and telling_more():
        places["trial"] = telling_more()[-1]
    if "block" in roles and telling_more():
        places["block"] = telling_more()[0]
    parts = ["*" if len(each) > 1 else literal(min(each)) for each in values]
    for role, at in places.items():
        parts[at] = f"{{{role}}}"
    yield "".join(parts)


def _count_distinct(rows: list[list[str]], places: list[int]) -> int:
    return len({tuple(row[at] for at in places) for row in rows})


def _parts(stems: list[str]) -> list[list[str]]:
    """Each path with names at the even places, and what parts them at the odd.

    Files' names are split at underscores if they differ, and all split alike.
    """
    folders = [re.split("(/)", stem) for stem in stems]
    words = [re.split("(_)", parts[-1]) for parts in folders]
    are_alike = len({len(each) for each in words}) == 1 and all("" not in each for each in words)
    if len(stems) == 1 or not are_alike or _parts_of_software(stems):
        return folders
    return [parts[:-1] + each for parts, each in zip(folders, words, strict=True)]


def _parts_of_software(stems: list[str]) -> int:
    """How many of the last parts the tracker's software named."""
    tails = [tail[0] for stem in stems if (tail := _SOFTWARES.search(stem))]
    if len(tails) < len(stems):
        return 0
    return max(len(re.split("(/)", tail)) for tail in tails)
