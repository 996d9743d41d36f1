"""Chains that share a process are still told apart."""

import pytest
from support import PROGRAMS

import bayeskit as bk


@pytest.mark.parametrize("parallel_chains", [1, 4])
@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"s": 0}, "Chain 3 found no valid starting point"),
        ({"x": [1e7, 0, 0]}, r"Chain 3 failed.*x is far out \(in .*hazards.stan, line"),
    ],
)
def test_the_failed_chain_is_named(start, message, parallel_chains):
    with pytest.raises(bk.SamplingError, match=message):
        bk.fit(
            PROGRAMS / "hazards.stan",
            {"kind": 10},
            inits=[{}, {}, start, {}],
            warmup=100,
            parallel_chains=parallel_chains,
        )


def test_progress_counts_every_chain_of_a_process(capsys):
    bk.fit("rate", {"k": 3, "n": 9}, seed=1, parallel_chains=1, progress=True)
    lines = capsys.readouterr().err.splitlines()
    assert lines[-4:] == [f"Sampling 4 chains {share}%" for share in (25, 50, 75, 100)]
