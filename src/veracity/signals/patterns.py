"""Patterns for a variable's values, as params.yaml gives them. This is apart so that checking one loads no pandas."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


Pattern = bool | int | float | str | None
Patterns = Annotated[list[Pattern], BeforeValidator(_as_list), Field(min_length=1)]
