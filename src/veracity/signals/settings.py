"""The settings that decide how a study is cleaned, and the record of them that a cleaned study carries."""

from typing import Literal

from veracity.params import Section
from veracity.signals.cut import StrictParams
from veracity.signals.exclude import ExcludeParams
from veracity.signals.repair import CleanParams
from veracity.study.study import Study

Extent = Literal["strict", "uncut", "paper"]  # `uncut` is strict's cleaning and rules, without its cut


class Cleaning(Section):
    """Three sections of params.yaml."""

    strict: StrictParams
    clean: CleanParams
    exclude: ExcludeParams


class Record(Cleaning):
    """What was done to a study. The method is named and, if the study was cut, so are the frames."""

    extent: Extent

    @classmethod
    def of(cls, study: Study) -> "Record | None":
        return None if study.cleaning is None else cls(**study.cleaning)
