"""One fact about a study's recordings, with how it is known."""

from typing import Any, Literal, NamedTuple

Source = Literal["stated", "file", "inferred", "assumed"]


class Fact(NamedTuple):
    """`stated` is in study.yaml, `file` is what the files say of themselves, and the others are worked out."""

    value: Any  # as study.yaml would state it
    source: Source
    evidence: str = ""  # aggregates only, since it goes into the report and the saved model
