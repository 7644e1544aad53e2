"""Designs in which holding out whole groups still leaves another way to the label."""

from veracity.evaluation.splits import determines, groups_of, label_level
from veracity.models.cases import labels_follow
from veracity.signals.dataset import Design

_AGREEMENT = 0.25  # kappa within stimuli, above which knowing the stimulus is a real help


def find_confound(design: Design) -> str | None:
    """Why a strict score on this design may not be about the classes at all."""
    level = label_level(design)
    if level == "stimulus" and determines(design.observers, design.labels):
        return "each observer saw one class only, so a model can score on held-out stimuli by recognising the observer"
    if level == "trial" and design.stimuli[0] >= 0:
        stimuli = groups_of(design, "stimulus")
        if stimuli.max() + 1 < len(design) and labels_follow(stimuli, design.labels, _AGREEMENT):
            return (
                "labels largely but not wholly follow the stimuli, so observers are held out and a model can score "
                "by recognising the stimulus. If each stimulus should have one label, correct the trials that differ"
            )
    return None
