"""The one error that users are shown without a traceback."""


class VeracityError(Exception):
    """Something that the user can put right. The message names the place and the cause."""
