"""Makes reference.md from the library's docstrings: python -m docs.reference"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent
from typing import Any

import veracity as vr
from veracity.saved.file import SavedModel
from veracity.stats.result import Effect

PAGE = Path(__file__).with_suffix(".md")
TOP = """# The library

Made from the docstrings by `python -m docs.reference`. `help(vr.find_effect)` adds an example, and
[From Python](python.md) goes through an analysis. `params` overrides values of [`params.yaml`](../params.yaml).
[The verdict](effect.md) lists an `Effect`'s attributes."""
WITH_METHODS = {"vr.Study": vr.Study, "Effect": Effect, "SavedModel": SavedModel}
FOR_THE_STAGES = ("batches_of_observers", "check_labels", "with_frames")  # a user has no need of these
HEADING = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)
EXAMPLES = re.compile(r"^(Examples\n-+\n|>>> ).*", re.MULTILINE | re.DOTALL)


def page() -> str:
    blocks = [TOP]
    for name in sorted(vr.__all__, key=lambda name: (name[0].isupper(), name)):  # functions first
        if f"vr.{name}" not in WITH_METHODS:
            blocks += entry("##", f"vr.{name}", getattr(vr, name))
    for name, kind in WITH_METHODS.items():
        blocks += [f"## `{name}`", *description(kind)]
        for method_name, method in methods(kind):
            blocks += entry("###", f"{kind.__name__}.{method_name}", method)
    return "\n\n".join(blocks) + "\n"


def methods(kind: type) -> Iterator[tuple[str, Any]]:
    """The public ones that are ours, and not inherited from another library."""
    for name, method in inspect.getmembers(kind, inspect.isroutine):
        is_public = not name.startswith("_") and name not in FOR_THE_STAGES
        if is_public and getattr(method, "__module__", "").startswith("veracity"):
            yield name, method


def entry(level: str, name: str, public: Any) -> list[str]:
    return [f"{level} `{name}{signature(public)}`", *description(public)]


def signature(public: Any) -> str:
    """The parameters' names and defaults, without their types."""
    if inspect.isclass(public) and issubclass(public, Exception):
        return ""
    parameters = inspect.signature(public).parameters
    bare = [parameter.replace(annotation=parameter.empty) for name, parameter in parameters.items() if name != "self"]
    return str(inspect.Signature(bare)).replace("<factory>", "...")


def description(public: Any) -> Iterator[str]:
    """A docstring's blocks in Markdown, without its examples."""
    summary, *sections = HEADING.split(EXAMPLES.sub("", inspect.getdoc(public) or ""))
    yield from paragraphs(summary)
    for heading, text in zip(sections[::2], sections[1::2], strict=True):
        if heading == "Parameters":
            yield "\n".join(bullet(parameter) for parameter in re.split(r"\n(?=\S)", text.strip()))
        else:
            first, *others = paragraphs(re.sub(r"\A([\w.]+)\n", r"`\1`.", text + "\n"))
            yield f"**{heading}:** {first}"
            yield from others


def paragraphs(text: str) -> Iterator[str]:
    for paragraph in text.rstrip().split("\n\n"):
        has_columns = re.search(r"\w {3,}\w", paragraph)
        if has_columns:
            yield f"```text\n{dedent(paragraph)}\n```"
        else:
            yield re.sub(r":$", ".", " ".join(paragraph.split()))  # a last colon led to an example


def bullet(parameter: str) -> str:
    name, text = re.split(r" : |\n", parameter, maxsplit=1)
    # A type is parted from the sentence under it.
    text = re.sub(r"\A([\w, ]+)\n +(?=[A-Z])", r"\1. ", text)
    return f"- `{name}`: {' '.join(text.split())}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
