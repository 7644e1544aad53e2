"""The classes' mean traces, with bands that show what the comparison is about."""

import numpy as np
from scipy.special import stdtrit

from veracity.evaluation.effect.contrast import Means
from veracity.evaluation.effect.traces import Traces
from veracity.study.design import Design


def class_curves(design: Design, traces: Traces) -> tuple[np.ndarray, np.ndarray]:
    """(classes, points) twice: the mean over observers, and half of its 95% interval.

    Where observers saw several classes, each one's own mean is removed first (Cousineau 2005; Morey 2008).
    """
    classes, observers = len(design.classes), design.groups("observer")
    if observers.max() == 0:  # one observer's trials are all the sample there is
        observers = design.groups("trial")
    keys = observers * classes + design.labels
    cells = traces.of_groups(Means(keys))
    owners, labels = np.divmod(np.unique(keys), classes)
    by_observer, by_class = Means(owners), Means(labels)
    means = by_class.of_groups(cells)
    residuals = cells - means[by_class.groups]
    seen = len(cells) / len(by_observer.sizes)
    if "observer" not in design.owners and seen > 1:
        residuals = (residuals - by_observer.of_trials(residuals)) * np.sqrt(seen / (seen - 1))
    freedom = np.maximum(by_class.sizes - 1, 1)[:, None]
    return means, stdtrit(freedom, 0.975) * np.sqrt(by_class.of_groups(np.square(residuals)) / freedom)
