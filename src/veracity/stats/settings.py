"""The sections of params.yaml that ask questions: `effect`, `questions` and `robustness`."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from veracity.params import Params, Section, parse

MAIN = "effect"  # the name of the question that the section `effect` asks


def _ends_after_its_start(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError("it should be null, or a start and a later end")
    return span


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def _auto_or_list(given: Any) -> Any:
    return given if given == "auto" else _as_list(given)


Span = Annotated[tuple[float, float], AfterValidator(_ends_after_its_start)]
Values = Annotated[list[bool | int | float | str], BeforeValidator(_as_list), Field(min_length=1)]
Baseline = Literal["subtract", "divide", "covariate", "none"]
QuestionName = Annotated[str, StringConstraints(pattern=r"^\w[\w-]{0,63}$")]  # it becomes a file's name


class EffectParams(Section):
    formula: str = Field(min_length=1, max_length=1000)
    where: dict[str, Values]
    random: Annotated[Literal["auto"] | Annotated[list[str], Field(min_length=1)], BeforeValidator(_auto_or_list)]
    lock: str | None
    baseline: Baseline
    baseline_window_ms: Span | None
    period_ms: Span | None
    window_ms: Span | None
    permutations: int = Field(ge=99, le=1_000_000)


Questions = dict[QuestionName, dict[str, Any]]


class RobustnessParams(Section):
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]]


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
        asked[name] = params.changed({MAIN: changes})
        parse(EffectParams, asked[name][MAIN], "params.yaml", f"questions.{name}")
    return asked
