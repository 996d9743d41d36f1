import pytest

import bayeskit as bk

FUNCTIONS = """functions {
    vector centred(vector v) { return v - mean(v); }
    vector standardised(vector v) { return centred(v) / 2; }
    vector doubled(vector v) { return 2 * v; }
    real hinge(real v) { return max([v, 0]); }
    real inner_lpdf(vector v, vector m) { return normal_lpdf(v | m - mean(m), 1); }
    real own_lpdf(vector v, vector m) { return -sum(abs(v - m)); }
}"""


def program(code):
    return bk.Model(
        code=f"{FUNCTIONS} data {{ int N, N_new; vector[N] x, y; vector[N_new] x_new; }} {code}"
    ).program


@pytest.mark.parametrize(
    ("transformed", "model", "shapes"),
    [
        ("real m = mean(x);", "y ~ normal(m, 1);", True),
        (
            "vector[N] z; for (i in 1:N) { if (x[i] > 0) z[i] = 1; else z[i] = 0; }",
            "y ~ normal(z, 1);",
            True,
        ),
        (
            "real a = 0, b = 0; if (x[1] >= 0) { a = 1; } else { b += 1; }",
            "y ~ normal(b, 1);",
            True,
        ),
        ("real a = sd(x); real b = 2 * a;", "y ~ normal(b, 1);", True),
        ("real b; { real local = sd(x); b = local; }", "y ~ normal(b, 1);", True),
        ("", "y ~ normal(x - mean(x), 1);", True),
        ("", "y ~ normal(x / sd(log(1 + x)), 1);", True),
        ("", "vector[N] z = log(x); y ~ normal(z - mean(z), 1);", True),
        ("", "y ~ normal(standardised(x), 1);", True),
        ("", "y ~ inner(x);", True),
        ("", "y ~ normal(x * slope - mean(x * slope), 1);", True),
        ("", "target += -dot_self(y - slope * x) + hinge(x[1]);", False),
        ("", "y ~ normal(doubled(x), 1); target += own_lpdf(y | x);", False),
        ("", "vector[N] mu = slope * x; target += -dot_self(y - mu);", False),
        ("real a = sd(x); real b = 2;", "y ~ normal(b * x, 1);", False),
    ],
)
def test_what_new_values_would_redefine(transformed, model, shapes):
    found = program(
        f"transformed data {{ {transformed} }} parameters {{ real slope; }} model {{ {model} }}"
    )
    assert found.shapes_posterior_through_transform("x") == shapes


def test_new_data_may_be_standardised_beside_the_old():
    found = program(
        """transformed data { real m = mean(x); vector[N] z; vector[N_new] z_new;
        for (k in 1:1) { z = x - m; for (i in 1:N_new) z_new[i] = x_new[i] - m; } }
        model { y ~ normal(z, m); }"""
    )
    assert found.prediction_inputs == ["N_new", "x_new"]


def test_only_replicates_of_data_are_kept_out_of_the_diagnostics():
    found = program(
        "parameters { real x_rep; } generated quantities { real y_rep, sd_rep, log_lik; }"
    )
    assert found.for_checks == ["y_rep", "log_lik"]
