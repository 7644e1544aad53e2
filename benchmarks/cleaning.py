"""How near each cleaning comes to the simulator's true signal."""

import numpy as np

from benchmarks.common import PARAMS, print_table, simulated
from veracity.signals.clean import clean, usable
from veracity.signals.repair import CleanParams
from veracity.study.simulate import Kind

_STUDIES = 5


def measure(method: str, blinks: float) -> list[str]:
    errors, repaired, params = [], [], CleanParams(**PARAMS["clean"] | {"method": method})
    for seed in range(_STUDIES):
        study = simulated(Kind(blinks_per_second=blinks), seed=seed)
        # The truth is the two eyes' mean, which one eye alone would miss by its constant difference.
        for trial in (
            usable(clean(study.trials, study.rate, params, None)).query("left_used and right_used").itertuples()
        ):
            errors.append(np.sqrt(np.mean(((trial.left + trial.right) / 2 - study.trials.truth[trial.Index]) ** 2)))
            repaired.append(trial.repaired.mean())
    return [*(f"{1000 * error:.0f}" for error in np.quantile(errors, [0.5, 0.95, 0.99])), f"{np.mean(repaired):.1%}"]


def main() -> None:
    header = [
        "Blinks a second (simulated)",
        "Method",
        "Median error, µm",
        "95th percentile",
        "99th",
        "Samples repaired",
    ]
    print_table(
        header,
        ([blinks, f"`{method}`", *measure(method, blinks)] for blinks in (0.25, 1) for method in ("tukey", "speed")),
    )


if __name__ == "__main__":
    main()
