import pytest

import bayeskit as bk
from bayeskit.language.improper import refuse_unused_parameters


def model(declared, rest=""):
    return bk.Model(
        code=f"""functions {{ void hold_lp(real v) {{ v ~ std_normal(); }}
            real first(real v, real ignored) {{ return v; }} }}
        data {{ int none; real endless; }} parameters {{ real m;
        {declared} }} {rest or "model { m ~ std_normal(); }"}"""
    )


DATA = {"none": 0, "endless": float("inf")}


@pytest.mark.parametrize(
    ("declared", "rest"),
    [
        ("real<lower=0> left;", ""),
        ("vector[2] left;", "model { print(left); m ~ normal(0, rows(left)); }"),
        ("real<lower=0, upper=endless> left;", ""),
        ("real left;", "transformed parameters { real shown = exp(left) + m; }  model { hold_lp(m); }"),
        ("real left;", "model { m ~ normal(first(0, left), 1); } generated quantities { real g = left; }"),
    ],
)  # fmt: skip
def test_an_unused_parameter_is_refused_before_compiling(declared, rest, capsys):
    with pytest.raises(bk.ModelError, match=r"(?s)left is unused, in <code>, line 4.*improper"):
        bk.fit(model(declared, rest), DATA)
    assert "Compiling" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("declared", "rest"),
    [
        ("real<lower=0, upper=1> a; simplex[3] b; corr_matrix[2] c; unit_vector[2] d;", ""),
        ("vector[none] a; sum_to_zero_vector[1] b;", ""),
        ("real a; real<lower=a, upper=a + 1> b;", "model { m ~ std_normal(); b ~ std_normal(); }"),
        ("real a;", "transformed parameters { real<lower=0, upper=1> b = a; } model { hold_lp(m); }"),
        ("real a;", 'model { hold_lp(m); if (abs(a) > 1) reject("far"); }'),
        ("real a;", "model { hold_lp(m); real unused = beta_lpdf(a | 1, 1); }"),
        ("real a;", "transformed parameters { jacobian += -square(a); } model { hold_lp(m); }"),
        ("real a;", "model { hold_lp(m); hold_lp(a); }"),
        ("real a;", "model { m ~ normal(0, 1) T[a, a + 1]; }"),
    ],
)  # fmt: skip
def test_what_may_be_proper_is_not_refused(declared, rest):
    own = model(declared, rest)
    assert refuse_unused_parameters(own.program, own.check(DATA).values) is None
