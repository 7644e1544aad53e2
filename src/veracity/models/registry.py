"""The models by the names that params.yaml uses: ours, and the user's own under `classifiers`."""

import re
from copy import copy
from difflib import get_close_matches
from inspect import signature
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from veracity.errors import VeracityError
from veracity.models import MODELS
from veracity.models.base import Model
from veracity.params import Params, Section, parse

# A model's name becomes that of a stage, and of a file in metrics/.
_NAME = re.compile(r"[A-Za-z_]\w*(\.\w+)*", re.ASCII)
_TAKEN = ("summary", "data", "audit", "effect", "robustness", "prune", "length_only", *MODELS)


class Call(Section):
    """A class or function and its arguments, by name or in order. An argument may be such a call itself."""

    path: str = Field(alias="import")
    arguments: dict[str, Any] | list[Any] = Field(default_factory=dict)


def _free_names(calls: dict[str, Call]) -> dict[str, Call]:
    for name in calls:
        if name.lower() in _TAKEN or not _NAME.fullmatch(name):
            raise VeracityError(f"params.yaml: classifiers.{name} needs another name, of letters, digits and _")
    return calls


Classifiers = Annotated[dict[str, Call], AfterValidator(_free_names)]


def as_model(model: Any, params: Params) -> Model:
    """From a name, a classifier of the user's, or None for `save.model`."""
    if model is None or isinstance(model, str):
        return build_model(params.typed("save.model", str) if model is None else model, params)
    if not isinstance(model, Model):
        return _adapt(model)
    if (device := params.typed("run.device", str)) != "cpu":
        model = copy(model)
        model.device = device
    return model


def build_model(name: str, params: Params) -> Model:
    if name in MODELS:
        return resolve_name(MODELS[name]).of(params)
    return _adapt(_build(users_call(name, params), f"classifiers.{name}"), name)


def users_call(name: str, params: Params) -> dict[str, Any]:
    """How to make the classifier called `name`. An import path stands for itself, with no arguments."""
    calls = params.get("classifiers", {})
    if name in calls or ("." in name and _NAME.fullmatch(name)):
        return calls.get(name, {"import": name})
    guess = "".join(f" Is it {each}?" for each in get_close_matches(name, [*MODELS, *calls], 1))
    raise VeracityError(
        f"params.yaml: there is no model {name!r}.{guess} The models are {', '.join([*MODELS, *calls])}, "
        "and any that you add under `classifiers`"
    )


def _adapt(estimator: Any, name: str = "") -> Model:
    from veracity.models.classifier import Classifier

    if isinstance(estimator, Model):
        raise VeracityError(f"params.yaml: {name} is one of ours: give its name ({', '.join(MODELS)}), and its section")
    return Classifier(estimator, name)


def _build(value: Any, place: str, nested: bool = False) -> Any:
    if isinstance(value, list):
        return [_build(each, place, True) for each in value]
    if nested and not (isinstance(value, dict) and "import" in value):
        return value
    call = parse(Call, value, "params.yaml", place)
    try:
        maker = resolve_name(call.path)
        if isinstance(call.arguments, list):
            return maker(*_build(call.arguments, place))
        arguments = {key: _build(each, f"{place}.{key}", True) for key, each in call.arguments.items()}
        # YAML has no tuples, on which some arguments insist.
        for key, usual in signature(maker).parameters.items():
            if isinstance(usual.default, tuple) and isinstance(arguments.get(key), list):
                arguments[key] = tuple(arguments[key])
        return maker(**arguments)
    except VeracityError:
        raise
    except Exception as error:  # the user's own module may fail in any way
        raise VeracityError(f"params.yaml: {place}: {call.path} cannot be made: {error}") from None
