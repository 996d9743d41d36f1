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


@pytest.mark.filterwarnings("ignore::bayeskit.SamplingWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"warmup": 0},
        {"warmup": 150, "metric": "dense_e"},
        {"inits": [{}, {"s": 2}, {}, {}]},
        {"chains": 7},
    ],
)
def test_sharing_a_process_changes_no_draw(options):
    shared, apart = (
        bk.fit(
            PROGRAMS / "hazards.stan",
            {"kind": 4},
            seed=1,
            draws=50,
            parallel_chains=count,
            **options,
        )
        for count in (1, 7)
    )
    assert shared.to_frame().equals(apart.to_frame())
