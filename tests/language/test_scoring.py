import pytest

import bayeskit as bk
from bayeskit.language.scales import scale_of
from bayeskit.language.scoring import scoring


def program(lines):
    return bk.Model(
        code=f"""functions {{
            real logged_lpdf(real v, real m) {{ return normal_lpdf(log(v) | m, 1); }}
            real own_lpdf(real v, real m) {{ return -abs(v - m) - log(2); }} }}
        data {{ int N; array[N] int g; vector[N] x, y; }}
        transformed data {{ vector[N] log_y = log(y), z;
            for (n in 1:N) z[n] = (y[n] - mean(y)) / sd(y); }}
        parameters {{ real m, b, s, p; }} model {{ y ~ normal(m, s); }}
        generated quantities {{ vector[N] log_lik; for (i in 1:N) {{ {lines} }} }}"""
    ).program


def scale(lines):
    found = program(lines if ";" in lines else f"log_lik[i] = {lines};")
    assert scoring(found).outcomes == ["y"]
    return scale_of(found, ["y"])


@pytest.mark.parametrize(
    "density",
    [
        "lognormal_lpdf(y[g[i]] | m * x[i], 1)",
        "normal_lpdf(y[i] - (m + b * x[i]) | 0, 1)",
        "normal_lpdf(m + b * x[i] - y[i] | 0, 1)",
        "normal_lpdf(y[i] - mean(y) - x[i] | m, 1)",
        "normal_lpdf(y[i] - b * y[i - 1] | m, 1)",
        "normal_lpdf(log(y[i]) | m, 1) - log(y[i])",
        "normal_lpdf(log_y[i] | m, 1) - log_y[i]",
        "normal_lpdf(z[i] | m, 1) - log(sd(y))",
        "std_normal_lpdf((y[i] - m) / s) - log(s)",
        "normal_lpdf(sqrt(y[i]) | m, 1) - log(2 * sqrt(y[i]))",
        "normal_lpdf(y[i] | m, 1) - normal_lccdf(0 | m, 1) + log(2)",
        "log_mix(p, normal_lpdf(y[i] | m, 1), normal_lpdf(y[i] | b, 1))",
        "y[i] == 0 ? log(p) : log1m(p) + normal_lpdf(log_y[i] | m, 1) - log_y[i]",
        "g[i] ? normal_lccdf(log_y[i] | m, 1) : normal_lpdf(log_y[i] | m, 1) - log_y[i]",
        "log_lik[i] = normal_lpdf(log_y[i] | m, 1); log_lik[i] -= log_y[i];",
        "own_lpdf(y[i] | m)",
        "-0.5 * square((y[i] - m) / s) - log(s) - 0.5 * log(2 * pi())",
    ],
)
def test_a_density_of_the_outcome_itself(density):
    assert scale(density).is_own


@pytest.mark.parametrize(
    "density",
    [
        "normal_lpdf(log(y[i]) | m, 1)",
        "real r = log(y[i]) - m; log_lik[i] = normal_lpdf(r | 0, s);",
        "normal_lpdf(y[i] / 100 | m, 1)",
        "normal_lpdf(y[i] / x[i] | m, 1)",
        "normal_lpdf(z[i] | m, 1)",
        "std_normal_lpdf((y[i] - m) / s)",
        "normal_lpdf(log_y[i] | m, 1) + log_y[i]",
        "normal_lpdf(log10(y[i]) | m, 1) - log_y[i]",
        "normal_lpdf(y[i] | m, 1) - y[i]",
        "normal_lpdf(erf(y[i]) | m, 1)",
        "logged_lpdf(y[i] | m)",
        "bernoulli_lpmf(y[i] > 1 | p)",
        "if (g[i]) log_lik[i] = normal_lpdf(z[i] | m, 1); else log_lik[i] = normal_lccdf(z[i] | m, 1);",
        "-0.5 * square((log(y[i]) - m) / s) - log(s) - 0.5 * log(2 * pi())",
    ],
)
def test_a_density_of_something_else(density):
    assert not scale(density).is_own


def test_the_same_transformation_can_be_compared_and_another_cannot():
    logged = scale("normal_lpdf(log(y[i]) | m, 1)")
    assert logged.matches(scale("student_t_lpdf(log_y[i] - b * x[i] | 3, 0, s)"))
    assert not logged.matches(scale("normal_lpdf(log10(y[i]) | m, 1)"))
    standardised = scale("std_normal_lpdf((y[i] - m) / s)")
    assert not standardised.matches(standardised)
