"""The answer to a question: for each term, whether, when and how much. It holds aggregates only, rounded."""

from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

from veracity.text import seven_digits

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Number = Annotated[float, AfterValidator(seven_digits)]
Rough = Annotated[float, AfterValidator(lambda value: float(f"{value:.4g}") + 0.0)]
Ms = Annotated[float, AfterValidator(lambda value: float(round(value)))]
Interval = tuple[Number, Number]
Verdict = Literal["effect", "not shown", "confounded"]
Outcome = Literal["same", "differs", "harmless", "explains", "inseparable"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Window(_Part):
    """A stretch in which a contrast is not zero. The test vouches for a difference in it, and not for its edges."""

    start_ms: Ms
    end_ms: Ms
    p_value: Rough  # allowing for every time and contrast of the term
    contrast: str
    sign: Literal[-1, 1]  # of the contrast in it
    classes: tuple[str, str] | None = None  # for a factor's own term: the level with the larger pupil first


class Peak(_Part):
    """The largest size at one time in the size's window. Being the largest, it is too large on average."""

    time_ms: Ms
    size: Rough
    percent: Rough | None


class Pair(_Part):
    """One of the contrasts of a term that has several, in the term's `size_window_ms`."""

    contrast: str
    size: Number
    interval: Interval | None  # None where too few observers or stimuli bear on it
    p_value: Rough | None  # at its own best time, allowing for every time and contrast of the term


class RandomTest(_Part):
    """The test over one random factor."""

    over: str  # observers, stimuli, sources, ...
    units: int
    method: Literal["t test", "bootstrap", "rotation"]
    p_value: Rough


class Control(_Part):
    """Something other than the response that might go with the term. Its `outcome` is one of:

    same          it is not shown to, and it leaves any effect standing
    differs       it does, and there is no effect, or it is not one of the controls that can explain an effect
    harmless      it does, and the effect holds when it is allowed for
    explains      the effect does not hold when it is allowed for
    inseparable   it goes with the term so closely that no fit can tell the two apart
    """

    name: str
    p_value: Rough  # that it goes with the term
    outcome: Outcome
    difference: Rough | None = None  # the term's size with this as the outcome, if it is one measure
    difference_interval: tuple[Rough, Rough] | None = None
    unit: str = ""  # of the difference
    adjusted_size: Rough | None = None  # the term's size when it is allowed for
    adjusted_interval: tuple[Rough, Rough] | None = None  # at the level of the term's own interval


class Cell(_Part):
    """One combination of levels: the mean of its observers' means. A slope's variable is split into ranges."""

    levels: dict[str, str]  # by variable
    mean: Rough
    interval: tuple[Rough, Rough] | None  # 95%, over observers
    observers: int
    trials: int
    lost: int  # trials that cleaning or a rule left out, or that did not last long enough

    @property
    def name(self) -> str:
        return ", ".join(self.levels.values())


class Curves(_Part):
    """A band is half of a 95% interval at one time; the cells' are within observers where the term is."""

    time_ms: list[Ms]
    means: dict[str, list[Rough]]  # by the cell's name
    bands: dict[str, list[Rough]]
    difference: list[Rough]  # the term's `contrast`
    difference_band: list[Rough]


class Term(_Part):
    """The finding for one term of a formula."""

    name: str
    verdict: Verdict
    p_value: Rough | None = None  # the largest of `tests`
    windows: list[Window] = []
    size: Number | None = None  # of `contrast`, as a mean over `size_window_ms`
    interval: Interval | None = None  # 95%, allowing for the choice of that window and contrast
    unit: str
    confounds: list[str] = []  # whatever else goes with the term
    causes: list[str] = []  # those that make the verdict `confounded`

    contrast: str | None = None  # what `size` is, such as "easy minus hard" or "the slope for one unit of rt"
    classes: tuple[str, str] | None = None  # for a factor's own term: `size` is the first minus the second
    size_window_ms: tuple[Ms, Ms] | None = None  # the strongest window, or with none all that was tested
    t: Number | None = None  # of `size`
    df: Rough | None = None
    standardised_size: Rough | None = None
    standardised_as: Literal["d_z", "d"] | None = None  # d_z where the term varies within observers
    percent: Rough | None = None  # of the mean baseline; signed data has none
    percent_interval: tuple[Rough, Rough] | None = None
    overall_size: Number | None = None  # the mean over all of `analysed_ms`, which nothing chose
    overall_interval: Interval | None = None
    peak: Peak | None = None
    observers_showing: tuple[int, int] | None = None  # how many go the way of `size`, of those in whom it varies
    pairs: list[Pair] = []  # only if the term has several contrasts
    cells: list[Cell] = []  # of this term's variables, in `size_window_ms`
    tests: list[RandomTest] = []
    controls: list[Control] = []
    no_test: str | None = None  # why there is no p-value
    headline: str = ""  # the finding, in plain text

    measured: str  # such as "the change in pupil area from its baseline (-200 to 0 ms)"
    pupil_measure: str | None = None  # area or diameter, if that is known
    recorded_unit: str  # the pupil's own, which is `unit` unless the baseline divides
    zero: str  # what times count from: "the onset", or the variable that they are locked to
    analysed_ms: tuple[Ms, Ms]
    baseline_ms: tuple[Ms, Ms] | None  # from the onset; None if nothing is subtracted or divided by
    curves: Curves | None = None

    def table(self) -> "pd.DataFrame":
        """What the figure shows.

        Returns
        -------
        DataFrame
            A row a time: the contrast as `difference` and each cell's mean, with the ends of their 95% intervals.
        """
        import pandas as pd

        curves = self.curves or Curves(time_ms=[], means={}, bands={}, difference=[], difference_band=[])
        lines = {"difference": (curves.difference, curves.difference_band)}
        lines |= {f"mean {name}": (means, curves.bands[name]) for name, means in curves.means.items()}
        columns = {"time_ms": pd.Series(curves.time_ms, dtype=float)}
        for name, (middle, band) in lines.items():
            columns[name] = pd.Series(middle, dtype=float)
            columns[f"{name}_low"] = columns[name] - band
            columns[f"{name}_high"] = columns[name] + band
        return pd.DataFrame(columns)

    def plot(self) -> "Figure":
        """Draw the cells' traces, and under them the contrast with its windows.

        Returns
        -------
        matplotlib.figure.Figure
        """
        # Imported by name, so that the stage that finds the effect does not depend on how it is drawn.
        return import_module("veracity.report.effect_figure").draw(self)

    def __str__(self) -> str:
        return self.headline

    def __repr__(self) -> str:
        shown = ("name", "verdict", "p_value", "size", "interval", "unit", "confounds")
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)}, ...)"


class Effect(Term):
    """What `find_effect` returns. What it shares with `Term` is the first term's, but `headline` speaks of them all.

    >>> effect = vr.find_effect(vr.simulate())
    >>> effect.verdict, effect.classes, list(effect.terms)
    ('effect', ('genuine', 'posed'), ['label'])
    """

    terms: dict[str, Term]  # empty if the study has no label and no question is asked
    question: dict[str, Any]  # the section `effect` that was answered
    design_cells: list[Cell] = []  # of all the formula's factors, over `analysed_ms`
    observers: int
    trials: int
    left_out: dict[str, int] = {}  # the question's trials that the test could not use, by the reason
    unchecked: list[str] = []  # what the study does not say, and so no control can rule out
    suggestions: list[str] = []  # sentences, such as that ordered levels could be a slope
    share_used: Rough | None = None  # of the median trial from its onset on
    methods: str = ""  # for a paper, in plain text: cleaning, and then the test
    references: list[str] = []  # what `methods` cites
    simulated: bool


class Variant(_Part):
    """One term under one combination of the choices in `robustness.vary`."""

    settings: dict[str, Any]
    term: str
    verdict: Verdict = "not shown"
    p_value: Rough | None = None
    size: Number | None = None  # as `find_effect` would give it under these settings
    comparable_size: Rough | None = None  # of the declared result's own contrast, in its window and its unit
    comparable_low: Rough | None = None
    comparable_high: Rough | None = None
    trials: int = 0
    declared: bool  # whether these are the settings that the verdict rests on
    no_test: str | None = None
