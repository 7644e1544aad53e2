"""Read a formula. It may be a stranger's, so formulaic only parses it and none of its text is ever evaluated."""

import re
from dataclasses import dataclass
from itertools import combinations

from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError

from veracity.errors import VeracityError

MOST_VARIABLES = 8  # which have 255 interactions
_NAME = r"`[^`]+`|[^\W\d][\w.]*"
_VARIABLE = re.compile(rf"(?P<function>C|previous)\(\s*(?P<inner>{_NAME})\s*\)|(?P<name>{_NAME})")
_SYNTAX = (
    "Write variables joined by + and *, as in `load * group + rt`. C(x) makes a factor of numbers, previous(x) is x "
    "in the trial before, and backticks go round a name with spaces"
)


@dataclass(frozen=True)
class Variable:
    name: str  # as the formula has it
    column: str  # of the trials
    as_factor: bool = False
    from_previous_trial: bool = False


def parse_formula(formula: str) -> dict[str, tuple[Variable, ...]]:
    """Each term's variables.

    Parameters
    ----------
    formula : str
        The right-hand side, such as `load * group + rt`.

    Returns
    -------
    dict
        By the term's name, main effects first.
    """
    variables: dict[Variable, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        return variables.setdefault(_variable(match), f"v{len(variables)}")

    plain = _VARIABLE.sub(stand_in, formula.strip().removeprefix("~"))
    if "|" in plain:
        raise _refusal(formula, "random effects are not written in it: see effect.random")
    if len(variables) > MOST_VARIABLES:
        raise _refusal(formula, f"it has {len(variables)} variables, and may have {MOST_VARIABLES}")
    if not re.fullmatch(r"(v\d+\b(?!\s*\()|\*(?!\*)|[-+:()1\s])*", plain):
        raise _refusal(formula, f"it is not understood. {_SYNTAX}")
    try:
        parsed = Formula(plain)
    except (FormulaicError, RecursionError):
        raise _refusal(formula, f"it is not understood. {_SYNTAX}") from None
    assert isinstance(parsed, SimpleFormula)
    by_stand_in = {name: variable for variable, name in variables.items()}
    terms = [tuple(by_stand_in[part.expr] for part in term.factors if part.expr in by_stand_in) for term in parsed]
    terms = [term for term in terms if term]
    if not terms:
        raise _refusal(formula, "it has no variable")
    _require_lower_terms(formula, terms)
    return {term_name(term): term for term in terms}


def term_name(variables: tuple[Variable, ...]) -> str:
    return ":".join(variable.name for variable in variables)


def _variable(match: re.Match[str]) -> Variable:
    column = (match["inner"] or match["name"]).strip("`")
    function = match["function"]
    name = f"{function}({column})" if function else column
    return Variable(name, column, as_factor=function == "C", from_previous_trial=function == "previous")


def _require_lower_terms(formula: str, terms: list[tuple[Variable, ...]]) -> None:
    """Without them, an interaction's columns would hold the main effects too, and its size would mean neither."""
    present = {frozenset(term) for term in terms}
    for term in terms:
        for lower in combinations(term, len(term) - 1):
            if lower and frozenset(lower) not in present:
                crossed = " * ".join(variable.name for variable in term)
                problem = f"{term_name(term)} cannot be estimated without {term_name(lower)}. Write {crossed}"
                raise _refusal(formula, problem)


def _refusal(formula: str, problem: str) -> VeracityError:
    return VeracityError(f"params.yaml: the formula is {formula!r}, but {problem}")
