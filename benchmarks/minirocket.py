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

    def answer(train: np.ndarray, test: np.ndarray, seed: int) -> np.ndarray:
        model = MiniRocketClassifier(class_weight="balanced", random_state=seed, n_jobs=1)
        return model.fit(traces[train], labels[train]).predict(traces[test])

    few = np.argsort(labels)[np.linspace(0, len(labels) - 1, 40).astype(int)]
    answer(few, few, 0)  # compile before the clock starts
    start = time.process_time()
    answers = [answer(~test, test, split) for split, test in enumerate(held_out)]
    np.savez(target, answers=np.concatenate(answers), seconds=time.process_time() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
