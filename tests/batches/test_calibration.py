import numpy as np
import pandas as pd
import pytest
from support import PROGRAMS, radon_tables

import bayeskit as bk


def test_a_correct_model_passes():
    found = bk.calibrate(
        "rate", {"k": 0, "n": 20, "prior_a": 2, "prior_b": 3}, simulations=100, seed=1
    )
    assert found.ok
    assert repr(found).startswith("Calibrated: in 100 simulations")
    assert found.ranks.shape == (100, 1)
    assert found.plot().axes[0].get_title() == "theta"


def test_a_model_that_takes_the_noise_for_a_third_of_its_size_is_caught():
    def simulate(random):
        a, b = random.normal(size=2)
        return {"a": a, "b": b, "y": random.normal([b, a + b, 2 * a + b], 1.5)}

    data = {"x": [0, 1, 2], "a_sd": 1, "b_sd": 1}
    wrong, right = (
        bk.calibrate(
            "line", data | {"sigma": sigma}, simulate=simulate, simulations=100, draws=300, seed=1
        )
        for sigma in (0.5, 1.5)
    )
    assert (wrong.miscalibrated, right.ok) == (["a", "b"], True)
    assert repr(wrong).startswith("NOT calibrated")


def test_too_few_simulations():
    with pytest.raises(bk.OptionError, match="fewer than 20"):
        bk.calibrate("rate", {"k": 0, "n": 2}, simulations=5)


TABLE = pd.DataFrame({"group": ["z", "m", "c"] * 5, "out": np.arange(15.0)})
PRIORS = {"mu_mean": 0, "mu_sd": 1, "tau_sd": 9, "sigma_sd": 1}
QUICK = {"simulations": 20, "chains": 1, "draws": 300, "seed": 1}


def simulate_groups(random):
    theta = pd.Series(random.normal(random.normal(), abs(random.normal(0, 9)), 3), ["z", "m", "c"])
    return {"theta": theta, "y": random.normal(theta[TABLE["group"]], abs(random.normal()))}


def test_simulated_outcomes_replace_a_mapped_column_and_true_values_go_by_label():
    data = bk.Data(TABLE, y="out", **PRIORS)
    found = bk.calibrate("grouped_means", data, simulate=simulate_groups, **QUICK)
    assert (found.ok, list(found.ranks)) == (True, ["theta[c]", "theta[m]", "theta[z]"])


def test_the_programs_own_simulations_keep_the_labels():
    found = bk.calibrate(PROGRAMS / "radon.stan", bk.Data(*radon_tables()), **QUICK)
    assert list(found.ranks)[:2] == ["alpha[PINE]", "alpha[AITKIN]"]


def test_a_true_value_of_the_wrong_shape():
    with pytest.raises(bk.OptionError, match=r"theta the shape \(2,\), but it has \(\)"):
        bk.calibrate("rate", {"n": 2}, simulate=lambda _: {"k": 1, "theta": [0, 1]}, **QUICK)
