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
    plans["report"]["made_from"]["params"] = noted_params(written)
    return dict(json.loads(json.dumps(plans, default=str)))


def _but_questions(settings: Mapping[str, Any]) -> str:
    return json.dumps({name: value for name, value in settings.items() if name not in _QUESTIONS}, default=str)
