"""Parameters that are either `auto` or a value."""

from pydantic import ValidatorFunctionWrapHandler, WrapValidator


def auto_or(value: str) -> WrapValidator:
    """Gives a wrong setting one message, in place of one for each kind that it could have been."""

    def check(given: object, validate: ValidatorFunctionWrapHandler) -> object:
        try:
            return validate(given)
        except ValueError:
            raise ValueError(f"it should be auto, or {value}") from None

    return WrapValidator(check)
