import pytest

import bayeskit as bk

DATA = {"k": 5, "n": 10}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("iter", "called draws. It counts what each chain keeps"),
        ("n.iter", "called draws"),
        ("pars", "called parameters"),
        ("n_chains", "called chains"),
        ("tune", "called warmup"),
        ("iter_warmup", "called warmup"),
        ("target_accept", "called adapt_delta"),
        ("random_seed", "called seed"),
        ("init", "called inits"),
        ("chanis", "Did you mean 'chains'"),
    ],
)
@pytest.mark.parametrize(("function", "data"), [(bk.fit, DATA), (bk.fit_many, [DATA])])
def test_another_packages_option_gets_our_name(function, data, name, message):
    with pytest.raises(bk.OptionError, match=message):
        function("rate", data, **{name: 1})


def test_methods_answer_too_and_only_with_options_that_they_have(schools):
    with pytest.raises(bk.OptionError, match="called parameters"):
        schools.summary(pars="mu")
    with pytest.raises(TypeError, match="The options are model, data, jacobian"):
        bk.optimize("rate", DATA, iter=100)
