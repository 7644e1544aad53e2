"""Which variables are a luminance, going by their names."""

import re

# The short words must start a word, as they do in `meanLum` and do not in `volume` or `flight`.
_LUMINANCE = re.compile(r"(?i:lumin|bright|(?<![a-z])(lum|lux|light))|Lum|Lux|Light")


def is_luminance(name: str) -> bool:
    """Whether a variable of this name says how much light reached the eye."""
    return _LUMINANCE.search(name) is not None
