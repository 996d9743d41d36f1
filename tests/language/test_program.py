import pickle

import pytest
from support import python

import bayeskit as bk
from bayeskit.language.roles import Roles


def program(code):
    return bk.Model(code=code).program


def test_new_data_may_be_standardised_beside_the_old():
    found = program(
        """data { int N, N_new; vector[N] x, y; vector[N_new] x_new; real y_new; }
        transformed data { real m = mean(x); vector[N] z; vector[N_new] z_new;
        for (k in 1:1) { z = x - m; for (i in 1:N_new) z_new[i] = x_new[i] - m; } real w = y_new; }
        model { y ~ normal(z, w); }"""
    )
    assert found.prediction_inputs == ["N_new", "x_new"]


def test_only_replicates_of_data_are_kept_out_of_the_diagnostics():
    found = program(
        """data { real x, y; } parameters { real x_rep; }
        generated quantities { real y_rep, sd_rep, log_lik; }"""
    )
    assert found.for_checks == ["y_rep", "log_lik"]


def test_what_rests_on_a_random_number():
    found = program(
        """functions { real noisy_rng(real x) { return normal_rng(x, 1); } }
        generated quantities { real a = noisy_rng(0), b = 2 * a, c = 1, d = 0, e = c;
            if (b > 0) d = 1;
            array[2] int f = {0, 0}; f[categorical_rng([0.5, 0.5]')] = 1; }"""
    )
    assert found.random_outputs == {"a", "b", "d", "f"}


@pytest.mark.parametrize(
    ("statement", "kind", "subjects"),
    [
        ("y ~ normal(a + b * x, s);", "likelihood", ["y"]),
        ("for (i in 1:N) target += normal_lpdf(y[g[i]] | a, s);", "likelihood", ["y"]),
        ("vector[N] r = a + b * x - y; r ~ normal(0, s);", "likelihood", ["y"]),
        ("target += -dot_self(y - b * x);", "likelihood", ["y"]),
        ("add_lp(log_y, a);", "likelihood", ["y"]),
        ("target += reduce_sum(part_lupmf, g, 1, s);", "likelihood", ["g"]),
        ("real lp = normal_lpdf(a | 0, 1); target += lp;", "prior", ["a"]),
        ("(a - m) / 2 ~ std_normal();", "prior", ["a"]),
        ("target += -log(s); log(s) ~ std_normal();", "jacobian", ["s"]),
        ("0 ~ normal(a + b, 0.01);", "other", []),
    ],
)
def test_what_a_statement_is(statement, kind, subjects):
    found = program(
        f"""functions {{ void add_lp(vector v, real mu) {{ v ~ normal(mu, 1); }}
            real part_lpmf(array[] int k, int from, int to, real r) {{ return poisson_lupmf(k | r); }} }}
        data {{ int N; vector[N] x, y; array[N] int g; real m; }}
        transformed data {{ vector[N] log_y = log(y); }}
        parameters {{ real a, b, s; }} model {{ {statement} }}"""
    )
    _, role = next(Roles(found.flow, found.sizes).of_steps())
    assert role == (kind, subjects)


def test_a_program_that_was_read_before_needs_no_parser():
    bk.Model("rats").data  # noqa: B018
    code = "import sys, bayeskit as bk; bk.Model('rats').data; print('lark' in sys.modules)"
    assert python(code).stdout == "False\n"


def test_a_damaged_analysis_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("BAYESKIT_HOME", str(tmp_path))
    assert bk.Model(code="data { int n; }").data == {"n": "int"}
    for path in (tmp_path / "programs").iterdir():
        path.write_bytes(path.read_bytes()[:40])
    assert pickle.loads(pickle.dumps(bk.Model(code="data { int n; }"))).data == {"n": "int"}
