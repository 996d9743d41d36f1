from functools import partial

import pytest

import bayeskit as bk
from bayeskit.data.check import StanData
from bayeskit.data.inits import check_inits

PROGRAM = bk.Model(code="parameters { real mu; } model { mu ~ std_normal(); }").program


def starts(function):
    return [start["mu"] for start in check_inits(function, 3, PROGRAM, StanData())]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda: {"mu": -50}, [-50] * 3),
        (lambda mu=-50.0: {"mu": mu}, [-50] * 3),
        (lambda *, mu=-50: {"mu": mu}, [-50] * 3),
        (lambda *given, **named: {"mu": len(given) + len(named)}, [0] * 3),
        (partial(lambda mu: {"mu": mu}, mu=-50), [-50] * 3),
        (lambda n: {"mu": n}, [1, 2, 3]),
        (lambda n, /, shift=10: {"mu": n + shift}, [11, 12, 13]),
        (lambda *, n: {"mu": n}, [1, 2, 3]),
        (lambda chain_id=1: {"mu": chain_id}, [1, 2, 3]),
        (lambda shift=10, chain=1: {"mu": chain + shift}, [11, 12, 13]),
    ],
)
def test_a_function_keeps_its_defaults_and_gets_the_chain_only_if_it_asks(function, expected):
    assert starts(function) == expected


def test_a_function_of_two_arguments_is_refused():
    with pytest.raises(bk.OptionError, match="asks for chain, mu"):
        starts(lambda chain, mu: {"mu": mu})
