import time

import pytest

import bayeskit as bk

JAGS = """model {
  for (i in 1:N) {
    y[i] ~ dnorm(mu[i], tau.y)
    logit(p[i]) <- a + inprod(x[i, ], b[])
  }
  s ~ dunif(0, 10)
}"""


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("data {\n int n\n real y; }", r"line 2:\n    int n\nA semicolon is missing"),
        ("model {\n y ~ normal(0, 1)\n z ~ normal(0, 1); }", "line 2:\n.*\nA semicolon is missing"),
        ("data {\n vector y; }", r"line 2:\n.*\nFound 'y', where Stan expects '<' or '\['"),
        ("model { }\ndata { }", "line 2:\n.*\nFound 'data' outside the blocks.*in this order"),
        ("model {\n y ~ normal(0, 1);", "line 2:\n.*\nThe program ends here"),
        ("model {\n y \u223c normal(0, 1); }", "is not part of Stan"),
        ("data { real y[3]; }\nmodel { y ~ normal(0, 1)); }", r"line 2:\n.*\nFound '\)'"),
        (JAGS, r"(?s)a JAGS or BUGS model.*from-r.md.*dnorm.*a precision.*dunif.*dot_product"),
        ("model { y ~ dnorm(0, 1); }", r"(?s)a JAGS or BUGS model.*a precision"),
        ("parameters { real m; } model { m ~ dnorm(0, 0.01); }", r"normal\(mu, inv_sqrt\(tau\)\)"),
        ("parameters { real m; } model { m ~ normal(0, 1) T(0, ); }", r"brackets, T\[0, \]"),
        ("parameters { real m; } model { real p; logit(p) = m; }", "inv_logit"),
        ("parameters { real m; } model { m ~ normal(ilogit(1), 1); }", "is Stan's inv_logit"),
        ("parameters {\n int<lower=1, upper=2> z; }", r"(?s)z is an integer.*line 2.*Sum z out"),
        ("data { vector[M] y; }", '"M" not in scope'),
        ("data { int n; } model { vector[n] v = n; }", "Ill-typed"),
    ],
)
def test_check_refuses_a_faulty_program_by_its_cause(code, message):
    with pytest.raises(bk.ModelError, match=message):
        bk.Model(code=code).check({})


def test_the_data_of_an_unreadable_program_are_not_listed_in_part():
    with pytest.raises(bk.ModelError, match="Syntax error"):
        bk.Model(code="data { int n; vector[n y; }").data  # noqa: B018


@pytest.mark.parametrize(
    "statement",
    [
        "target += " + " + ".join(["x"] * 5000) + ";",
        "if (x > 0) x = 1;" + " else if (x > 1) x = 2;" * 2000,
        "target += " + "exp(1 + " * 95 + "x" + ")" * 95 + ";",
        "{" * 95 + "x = 1;" + "}" * 95,
    ],
    ids=["sum", "branches", "calls", "blocks"],
)
def test_long_and_deep_programs_within_the_limits_are_read(statement):
    assert bk.Model(code=f"data {{ int n; }} model {{ real x; {statement} }}").data == {"n": "int"}


def test_functions_that_call_each_other_endlessly_are_read_quickly():
    calls = "".join(
        f"real f{n}(real x) {{ return f{n + 1}(x) + f{n + 1}(f{n}(-x)); }}" for n in range(60)
    )
    start = time.process_time()
    assert bk.Model(code=f"functions {{ {calls} }} model {{ target += f0(1); }}").data == {}
    assert time.process_time() - start < 30  # it would take years if every call were followed
