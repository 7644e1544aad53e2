"""The levels of significance, which are fixed."""

SIGNIFICANCE = 0.05
DIFFERS = 0.01  # at which conditions are said to differ in a control: stricter, since there are many controls
