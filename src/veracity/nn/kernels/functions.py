"""Elementary functions of vectors, about as exact as float32.

Calls into libm would not vectorise, and their last bit differs from one system to the next.
"""

from typing import Any

from veracity.nn.kernels.simd import clip, exponent, fma, inlined, power_of_two

# tanh(x) is x P(x²) / Q(x²), a minimax fit on [-9, 9]. Highest power first.
_P = (1.341977710e-08, 2.066123064e-05, 3.498994150e-03, 1.338397865e-01, 1.0)
_Q = (7.804711165e-07, 3.291035213e-04, 2.589019906e-02, 4.671730013e-01, 1.0)
_LN2, _LN2_HEAD = 0.6931471805599453, 0.693359375  # the head's multiples are exact
_ROUNDER = 1.5 * 2**23  # a float32 this large has no fraction


def _scaled_tanh(stretch: int, height: float, shift: float) -> Any:
    """`height * tanh(x / stretch) + shift`. Both polynomials are made to lead with 1, which saves two products."""
    p3, p2, p1, p0 = (_P[power] / _P[0] * 4 ** (power * (stretch - 1)) for power in range(1, 5))
    q3, q2, q1, q0 = (_Q[power] / _Q[0] * 4 ** (power * (stretch - 1)) for power in range(1, 5))
    factor, limit = height * _P[0] / _Q[0] / stretch, 9.0 * stretch

    def function(x: Any) -> Any:
        x = clip(x, -limit, limit)
        s = x * x
        above = fma(fma(fma(s + p3, s, p2), s, p1), s, p0)
        below = fma(fma(fma(s + q3, s, q2), s, q1), s, q0)
        return fma(x * above / below, factor, shift)

    return inlined(function)


tanh, sigmoid = _scaled_tanh(1, 1.0, 0.0), _scaled_tanh(2, 0.5, 0.5)


@inlined
def exp(x: Any) -> Any:
    """For `x` up to 0."""
    x = clip(x, -87.0, 0.0)
    twos = fma(x, 1 / _LN2, _ROUNDER) - _ROUNDER
    r = fma(twos, _LN2_HEAD - _LN2, fma(twos, -_LN2_HEAD, x))
    tail = fma(fma(fma(fma(r, 1 / 5040, 1 / 720), r, 1 / 120), r, 1 / 24), r, 1 / 6)
    return fma(fma(fma(tail, r, 0.5), r, 1.0), r, 1.0) * power_of_two(twos)


@inlined
def log(x: Any) -> Any:
    """For `x` from 1."""
    twos = exponent(x * 1.4142135623730951)
    rest = x * power_of_two(0.0 - twos)
    z = (rest - 1.0) / (rest + 1.0)
    s = z * z
    return fma(twos, _LN2, z * fma(fma(fma(fma(s, 2 / 9, 2 / 7), s, 2 / 5), s, 2 / 3), s, 2.0))
