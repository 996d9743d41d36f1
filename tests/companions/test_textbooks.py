from dataclasses import replace

import numpy as np
import pytest
from support import PROGRAMS, fit_of

import bayeskit as bk
from bayeskit.cmdstan.columns import header_of

MODELS = "exponential exponential_uniform common_rate schools line regression grouped_means grouped_rates rats".split()  # fmt: skip


@pytest.mark.filterwarnings("ignore::bayeskit.SamplingWarning")
def test_the_derived_scores_of_each_textbook_form_are_the_bundled_models_own():
    fits = [bk.fit(name, bk.example_data(name), seed=1, chains=1, draws=10) for name in MODELS]
    model = bk.Model(PROGRAMS / "textbooks.stan")

    def gathered(names, read):
        parts = (name.rpartition("_") for name in names)
        return {f"{stem}_{n}": read(fits[int(n) - 1], stem) for stem, _, n in parts}

    draws = gathered(model.program.parameters, bk.Fit.draws)
    data = gathered(model.data, lambda fit, name: fit.data[name])
    result = fit_of(draws, model.code, data)._result
    columns = header_of({name: array.shape[2:] for name, array in draws.items()})
    derived = bk.Fit(replace(result, record=replace(result.record, parameter_columns=columns)))
    by_hand = np.hstack([fit["log_lik"] for fit in fits])
    np.testing.assert_allclose(derived["log_lik"], by_hand, rtol=1e-9)
