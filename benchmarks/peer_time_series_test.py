"""Mathôt's time_series_test on what `python -m benchmarks.questions --export FILE` wrote: `python THIS FILE`.

Run it in an environment of its own, after `pip install time_series_test "pandas<3"`.
"""

import sys
import time
import warnings

import numpy as np
import time_series_test
from datamatrix import DataMatrix, SeriesColumn

PERMUTATIONS = 1000
saved = np.load(sys.argv[1])
traces = saved["traces"][:, ::8]  # at 7.5 Hz where we test at 60, which favours it
trials = DataMatrix(length=len(traces))
for name in ("observer", "field", "lag_ms"):
    trials[name] = saved[name].tolist()
trials.pupil = SeriesColumn(depth=traces.shape[1])
trials.pupil = traces

warnings.simplefilter("ignore")
for title, test, times in (
    ("The cross-validated test", time_series_test.lmer_crossvalidation_test, 1),
    (f"The permutation test, as {PERMUTATIONS:,} times one pass", time_series_test.lmer_series, PERMUTATIONS),
):
    start = time.process_time()
    test(trials, formula="pupil ~ field * lag_ms", groups="observer")
    print(f"{title}: {times * (time.process_time() - start):,.1f} CPU seconds")
