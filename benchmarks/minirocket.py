"""Cross-validate aeon's MiniRocket on given folds: `python minirocket.py IN.npz OUT.npz`.

benchmarks/strict_accuracy.py runs this in the environment of requirements-aeon.txt, so it imports nothing of ours.
"""

import sys
import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier


def main(source: str, target: str) -> None:
    """In: (trials, frames) `traces`, `labels`, (splits, trials) `held_out`. Out: test rows' answers, end to end."""
    with np.load(source) as arrays:
        traces, labels, held_out = arrays["traces"][:, None, :], arrays["labels"], arrays["held_out"]

    def answer(split: int) -> np.ndarray:
        test, model = held_out[split], MiniRocketClassifier(random_state=split, n_jobs=1)
        return model.fit(traces[~test], labels[~test]).predict(traces[test])

    answer(0)  # compile before the clock starts
    start = time.perf_counter()
    answers = [answer(split) for split in range(len(held_out))]
    np.savez(target, answers=np.concatenate(answers), seconds=time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
