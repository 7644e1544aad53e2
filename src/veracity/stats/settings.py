"""The sections of params.yaml that ask questions: `effect`, `questions` and `robustness`."""

from math import prod
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, field_validator

from veracity.errors import VeracityError
from veracity.params import Params, Section, parse
from veracity.signals.auto import auto_or
from veracity.signals.patterns import Patterns

MOST_VARIANTS = 2000
MAIN = "effect"  # the name of the question that the section `effect` asks


def _ends_after_its_start(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError("it should be null, or a start and a later end")
    return span


def _auto_or_list(given: Any) -> Any:
    return [given] if isinstance(given, str) and given != "auto" else given


Span = Annotated[tuple[float, float], AfterValidator(_ends_after_its_start)]
Baseline = Literal["subtract", "divide", "covariate", "none"]
QuestionName = Annotated[str, StringConstraints(pattern=r"^\w[\w-]{0,63}$")]  # it becomes a file's name


class EffectParams(Section):
    formula: str = Field(min_length=1, max_length=1000)
    where: dict[str, Patterns]
    random: Annotated[
        Literal["auto"] | Annotated[list[str], Field(min_length=1)],
        BeforeValidator(_auto_or_list),
        auto_or("a list of columns, such as [observer]"),
    ]
    lock: str | None
    baseline: Baseline
    baseline_window_ms: Span | None
    period_ms: Span | None
    window_ms: Span | None
    permutations: int = Field(ge=99, le=1_000_000)


Questions = dict[QuestionName, dict[str, Any]]


class RobustnessParams(Section):
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]]

    @field_validator("vary")
    @classmethod
    def _are_choices(cls, vary: dict[str, list[Any]]) -> dict[str, list[Any]]:
        for key in vary:
            if not key.startswith(("strict.", "clean.", "exclude.", "effect.")) or key == "effect.formula":
                raise ValueError(
                    f"{key} cannot be varied. Settings of strict, clean, exclude and effect can, but the formula"
                )
        if (count := prod(map(len, vary.values()))) > MOST_VARIANTS:
            raise ValueError(f"it has {count:,} combinations, and may have {MOST_VARIANTS:,}")
        return vary


def questions_of(params: Params) -> dict[str, Params]:
    """Each question's parameters, in which `effect` is that question. The section `effect` itself comes first.

    Parameters
    ----------
    params : Params
        All the parameters.

    Returns
    -------
    dict
        By the question's name, which is `effect` for the first.
    """
    asked = {MAIN: params}
    for name, changes in params.typed("questions", Questions).items():
        if name.casefold() in map(str.casefold, asked):
            raise VeracityError(f"params.yaml: questions.{name} needs a name of its own, whatever the case")
        asked[name] = params.changed({MAIN: changes})
        parse(EffectParams, asked[name][MAIN], "params.yaml", f"questions.{name}")
    return asked
