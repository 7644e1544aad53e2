import numpy as np
import pytest

from tests.helpers import simulated
from veracity.errors import VeracityError
from veracity.evaluation.sweep import sweep
from veracity.models.base import Task
from veracity.models.inputs import prepared
from veracity.models.lstm import Lstm
from veracity.models.pruned import Pruned
from veracity.nn.pruning import methods
from veracity.params import Params
from veracity.sequences import Sequences

SMALL = {"fcnn": {"epochs": 60, "hidden": 5}, "run.workers": 1}


@pytest.mark.parametrize("method", ["angle", "magnitude", "least_squares"])
def test_the_test_trials_have_no_say_in_units_or_width(method):
    study = prepared(simulated(observers=5), "strict", Params.of())
    model, train = Pruned(Lstm(lstm={"epochs": 20, "hidden": 8}), method), np.arange(10, len(study))
    inputs, task = model.encode(study), Task(train, study.design.take(train), (0, 0, 0), np.arange(10))
    spoilt = Sequences.of(9 - trace if row < 10 else trace for row, trace in enumerate(inputs))
    np.testing.assert_equal(*(model.train(each, [task])[0].weights for each in (inputs, spoilt)))


def test_the_sweep_tries_each_width_and_a_stack_of_widths_gives_the_same():
    study = simulated(observers=8, effect=0.5)
    sweeps = sweep(study, "fcnn", "strict", ["retrain", "angle"], SMALL)
    stacked = sweep(study, "fcnn", "strict", ["retrain", "angle"], SMALL | {"run.device": "torch-cpu"})
    for method, each in sweeps.items():
        assert each.curve.units == [5, 4, 3, 2, 1]
        assert each.parameters == 12 + 7 * each.units + 2 * (each.units + 1)
        assert not each.unpruned_at_chance
        np.testing.assert_allclose(stacked[method].curve.accuracy, each.curve.accuracy, atol=0.02)


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_a_network_at_chance_is_not_pruned_unless_that_is_asked_for(device, monkeypatch):
    arguments = simulated(observers=8, effect=0), "fcnn", "strict", ["retrain", "angle"], SMALL | {"run.device": device}
    forced = sweep(*arguments, even_at_chance=True)
    monkeypatch.delattr(methods, "remove_next")
    for method, each in sweep(*arguments).items():
        assert each.unpruned_at_chance and forced[method].unpruned_at_chance
        assert (each.units, each.curve.units, forced[method].curve.units) == (5, [5], [5, 4, 3, 2, 1])
        assert each.accuracy == pytest.approx(forced[method].unpruned_accuracy)


def test_only_a_network_can_be_swept():
    with pytest.raises(VeracityError, match="no units to prune"):
        sweep(simulated(observers=2), "linear")
