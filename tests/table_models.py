"""Small programs for the tests of tables, and a way to follow a refusal's advice to the letter."""

import ast
import re

import pandas as pd
import pytest

import bayeskit as bk


def program(data, parameters="", model=""):
    return bk.Model(code=f"data {{ {data} }} parameters {{ {parameters} }} model {{ {model} }}")


GROUPED = program(
    "int N, J; array[N] int<lower=1, upper=J> g; vector[N] y; vector[J] u;",
    "vector[J] a;",
    "a ~ normal(u, 1); y ~ normal(a[g], 1);",
)
PAIRED = program("int N; vector[N] a, b;")
LONG = program("int P, T; array[P, T] real rt;")
WALK = program(
    "int N, T; array[N] int<lower=1, upper=T> week; vector[N] y;",
    "vector[T] a;",
    "for (t in 2:T) a[t] ~ normal(a[t - 1], 1); y ~ normal(a[week], 1);",
)
ORDINAL = program(
    "int N, K; array[N] int<lower=1, upper=K> y;",
    "ordered[K - 1] c;",
    "for (n in 1:N) y[n] ~ ordered_logistic(0, c);",
)


def refusal(model, data, pattern):
    with pytest.raises(bk.DataError, match=pattern) as raised:
        model.check(data)
    return str(raised.value)


def advised(message, keyword):
    """The value that a message proposes for a keyword of Data."""
    return {
        keyword: ast.literal_eval(re.search(rf"\b{keyword}=(\{{.*?\}}|\[.*?\]|True)", message)[1])
    }


def with_advised_order(message, table):
    scope = {"table": table.copy(), "pandas": pd}
    exec(re.search(r"table\[.*ordered=True\)", message)[0], scope)
    return scope["table"]
