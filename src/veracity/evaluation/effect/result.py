"""The finding: whether, when and how much the classes' pupils differ. It holds aggregates only, rounded."""

from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

from veracity.evaluation.effect import words

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


Number = Annotated[float, AfterValidator(lambda value: float(f"{value:.4g}"))]
Ms = Annotated[float, AfterValidator(lambda value: float(round(value)))]
Verdict = Literal["effect", "not shown", "confounded"]
Outcome = Literal["same", "differs", "harmless", "explains", "inseparable"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Window(_Part):
    """A stretch in which two classes differ. The test vouches for a difference in it, and not for its edges."""

    start_ms: Ms
    end_ms: Ms
    p_value: Number  # allowing for every window and pair of classes that was tried
    classes: tuple[str, str]  # the one with the larger pupil first


class Peak(_Part):
    """The largest difference in the size's window. Being the largest, it is too large on average."""

    time_ms: Ms
    size: Number
    percent: Number | None


class PopulationTest(_Part):
    over: str  # observers, stimuli, sources, ...
    units: int
    exchange: str
    p_value: Number


class Control(_Part):
    """Something other than the response that the classes might differ in.

    same          they are not shown to
    differs       they do, and there is no effect for it to explain
    harmless      they do, and the effect holds when it is allowed for
    explains      the effect does not
    inseparable   it goes with the classes so closely that nothing can tell the two apart
    """

    name: str
    p_value: Number  # that the classes differ in it
    outcome: Outcome
    adjusted_size: Number | None = None


class Curves(_Part):
    """A band is half of a 95% interval at one time; the classes' are within observers where the labels are."""

    time_ms: list[Ms]
    means: dict[str, list[Number]]
    bands: dict[str, list[Number]]
    difference: list[Number]
    difference_band: list[Number]


class Effect(_Part):
    """What `find_effect` returns. Sizes are the first of `classes` minus the second, as changes from the baseline.

    >>> effect = vr.find_effect(vr.simulate())
    >>> effect.verdict, effect.classes, effect.unit
    ('effect', ('genuine', 'posed'), 'mm')
    """

    verdict: Verdict
    p_value: Number | None = None  # the largest of `tests`
    windows: list[Window] = []
    size: Number | None = None  # the mean over `size_window_ms`: the strongest window, or with none all that was tested
    interval: tuple[Number, Number] | None = None  # 95%, allowing for the choice of that window
    unit: str
    confounds: list[str] = []  # whatever else differs by class
    causes: list[str] = []  # those that make the verdict `confounded`

    classes: tuple[str, str] | None = None
    size_window_ms: tuple[Ms, Ms] | None = None
    percent: Number | None = None  # of the mean baseline; signed data has none
    percent_interval: tuple[Number, Number] | None = None
    overall_size: Number | None = None  # the mean over all of `analysed_ms`, which nothing chose
    overall_interval: tuple[Number, Number] | None = None
    peak: Peak | None = None
    observers: int
    observers_showing: tuple[int, int] | None = None  # how many go the way of `size`, of those who saw both classes
    trials: int
    left_out: dict[str, int] = {}  # usable trials that the test could not use, by the reason
    tests: list[PopulationTest] = []
    controls: list[Control] = []
    unchecked: list[str] = []
    analysed_ms: tuple[Ms, Ms]
    baseline_ms: tuple[Ms, Ms]
    baseline_as_covariate: bool = False
    share_used: Number  # of the median trial from its onset on
    pairs: int = 0  # of classes, that were compared
    permutations: int
    no_test: str | None = None  # why there is no p-value
    simulated: bool
    curves: Curves | None = None

    @property
    def headline(self) -> str:
        """The finding and its limits, in plain text."""
        return words.headline(self)

    @property
    def methods(self) -> str:
        """For a paper, in plain text."""
        return words.methods(self)

    @property
    def references(self) -> list[str]:
        """What `methods` cites."""
        return [full for short, full in words.REFERENCES.items() if short in self.methods]

    def table(self) -> "pd.DataFrame":
        """What the figure shows, a row a time."""
        import pandas as pd

        curves = self.curves or Curves(time_ms=[], means={}, bands={}, difference=[], difference_band=[])
        table = pd.DataFrame({"time_ms": curves.time_ms})
        lines = {f"mean {name}": (means, curves.bands[name]) for name, means in curves.means.items()}
        for name, (middle, band) in ({"difference": (curves.difference, curves.difference_band)} | lines).items():
            table[name] = pd.Series(middle, dtype=float)
            table[f"{name}_low"], table[f"{name}_high"] = table[name] - band, table[name] + band
        return table

    def plot(self) -> "Figure":
        """The classes' traces and their difference."""
        # Imported by name, so that the stage that finds the effect does not depend on how it is drawn.
        return import_module("veracity.report.effect_figure").draw(self)

    def __str__(self) -> str:
        return self.headline

    def __repr__(self) -> str:
        shown = ("verdict", "p_value", "size", "interval", "unit", "confounds")
        return f"Effect({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)}, ...)"
