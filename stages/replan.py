"""Plan again after params.yaml has changed. A changed question, the commonest change, loads no model to be checked."""

import json
from collections.abc import Mapping
from typing import Any

from stages.paths import PARAMS
from veracity.params import Params, defaults
from veracity.provenance import noted_params
from veracity.schema import check_sections
from veracity.stats.settings import questions_of

_QUESTIONS = ("effect", "questions")
_ORDERED = (*_QUESTIONS, "robustness", "exclude")  # the report follows their keys' order; elsewhere it is no change


def replan(plans: dict[str, dict[str, Any]] | None) -> dict[str, dict[str, Any]]:
    """Each stage's plan. `plans` are the last ones, if the same code made them."""
    written = Params.read(PARAMS)
    params = defaults().changed(written)  # a project may lack what a later release added
    check_sections(params, _QUESTIONS)
    questions_of(params)
    if plans is None or _but_questions(plans["report"]["settings"]) != _but_questions(params):
        from stages.needs import plan_stages

        plans = plan_stages(params)
    for plan in plans.values():
        plan["settings"] |= {name: params[name] for name in _QUESTIONS if name in plan["settings"]}
        plan["settings"] = _in_one_order(plan["settings"])
    plans["report"]["made_from"]["params"] = noted_params(written)
    return plans


def _in_one_order(settings: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON would give them back."""
    ordered = {}
    for name in sorted(settings):
        ordered[name] = json.loads(json.dumps(settings[name], default=str, sort_keys=name not in _ORDERED))
    return ordered


def _but_questions(settings: Mapping[str, Any]) -> str:
    return json.dumps({name: value for name, value in _in_one_order(settings).items() if name not in _QUESTIONS})
