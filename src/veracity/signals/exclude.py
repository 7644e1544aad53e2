"""Leave out trials and observers by the rules in params.yaml."""

from typing import Any

from veracity.params import Section


class ExcludeParams(Section):
    trials: dict[str, Any]
    observers: dict[str, Any]
