"""Small studies for the tests, made through the library."""

from veracity.params import Params
from veracity.study.simulate import DemoParams, simulate


def simulated(kind=None, **demo):
    return simulate(Params.of({"demo": demo}).typed("demo", DemoParams), kind)
