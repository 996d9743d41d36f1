"""How statements are split, and what is refused by line. stanc judges each companion; none is compiled."""

import pytest

import bayeskit as bk
from bayeskit.workflow.evaluation import checks_of

DATA = "data { int N, J, lost; array[N] int g, k; vector[N] x, y; array[J] int from, to; }"


def model(statements, parameters="", transformed="", functions=""):
    return bk.Model(
        code=f"""functions {{ {functions} }} {DATA} transformed data {{ {transformed} }}
        parameters {{ real mu; real<lower=0> s; vector[J] a; {parameters} }}
        model {{\n{statements}\n}}"""
    )


@pytest.mark.parametrize(
    ("statement", "role"),
    [
        ("mu ~ normal(0, 1);", "prior"),
        ("log(s) ~ normal(0, 1);", "prior"),
        ("target += -log(s);", "prior"),
        ("a ~ normal(mu, s);", "population"),
        ("0 ~ normal(sum(a), 0.01);", "population"),
        ("target += -0.5 * dot_self(a[from] - a[to]);", "prior"),
        ("target += -3 * student_t_lccdf(0 | 3, 0, 1);", "constant"),
        ("x - mu ~ normal(0, s);", "likelihood"),
        ("target += lost * normal_lccdf(2 | mu, s);", "likelihood"),
        ("for (n in 1:N) if (k[n]) target += log_inv_logit(mu);", "likelihood"),
        ("5 ~ poisson(s);", "unclear"),
        ("(x - mu) / s ~ std_normal();", "unclear"),
        ("target += -s * sum(x);", "unclear"),
        ("target += lost * log(s);", "unclear"),
    ],
)
def test_the_role_of_a_statement(statement, role):
    assert model(f"y ~ normal(mu, s);\n{statement}").statements()["role"].iloc[-1] == role


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        (["y ~ uniform(0, top);", "real<lower=max(y)> top;"], r"(?s)lower=max\(y\).*rests on the outcome y"),
        (["y ~ normal(mu, s);\nmu ~ normal(m, 1);", "", "real m = mean(y);"], r"(?s)line 5:\n *mu ~.*the outcome y"),
        (["y ~ normal(mu, s);\n5 ~ poisson(s);"], "could be part of the prior or of the likelihood"),
        (["y ~ normal(mu, s); high ~ normal(mu, s);", "vector<lower=lost>[2] high;"], "censored observations"),
        (["y ~ normal(mu, s); target += -0.3 * target();"], r"target\(\) rests on all earlier terms"),
    ],
)  # fmt: skip
def test_a_prior_that_holds_data_is_refused_by_line(pieces, message):
    with pytest.raises(bk.ModelError, match=message):
        model(*pieces).companion("prior")


def test_a_flat_prior_is_refused_by_line_before_any_compile():
    data = dict.fromkeys(["g", "k", "x", "y", "from", "to"], (1, 1)) | {"lost": 0}
    with pytest.raises(bk.ModelError, match=r"(?s)line 2:.*s has no prior"):
        bk.sample_prior(model("mu ~ std_normal(); a ~ std_normal(); y ~ normal(mu, s);"), data)


@pytest.mark.parametrize(
    ("statements", "has_scores", "has_draws"),
    [
        ("vector[N] lp; for (n in 1:N) lp[n] = normal_lpdf(y[n] | mu, s); target += sum(lp);", True, True),
        ("for (n in 1:N) { vector[J] lp = log_softmax(a); for (j in 1:J) lp[j] += normal_lpdf(y[n] | a[j], s); target += log_sum_exp(lp); }", True, True),
        ("for (n in 1:N) if (x[n] < mu) y[n] ~ normal(0, s); else y[n] ~ normal(1, s);", True, True),
        ("for (n in 1:N) k[n] ~ inflated(s);", True, True),
        ("for (n in 1:N) target += -log(s) - square((y[n] - mu) / s) / 2;", True, False),
        ("real f = 0; for (n in 1:N) f = log_sum_exp(f, mu) + normal_lpdf(y[n] | mu, s); target += f;", False, False),
    ],
)  # fmt: skip
def test_what_can_be_scored_and_drawn(statements, has_scores, has_draws):
    functions = """real inflated_lpmf(int y, real rate) {
        if (y == 0) return log_mix(0.5, 0, poisson_lpmf(0 | rate));
        return log(0.5) + poisson_lpmf(y | rate); }"""
    found = checks_of(model(statements, functions=functions).program, "")
    [statement] = found.statements
    assert (not statement.no_scores, not statement.no_draws) == (has_scores, has_draws)


def test_summaries_of_the_data_come_from_the_fitted_rows():
    functions = "vector scaled(vector v) { real m = mean(v); return (v - m) / sd(v); }"
    code = model("y ~ normal(mu * z + x / sqrt(N) - x[1], s);", "", "vector[N] z = scaled(x);", functions).companion()  # fmt: skip
    for frozen in ("mean(bkc_fit_x)", "sd(bkc_fit_x)", "sqrt(bkc_fit_N)", "bkc_fit_x[1]"):
        assert frozen in code
