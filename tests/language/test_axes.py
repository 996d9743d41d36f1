import pytest

import bayeskit as bk

FUNCTIONS = """functions {
    real pick(vector v, int i) { return v[i]; }
    real part_lpdf(array[] real y, int from, int to, array[] int g, vector a) {
        return normal_lpdf(y | a[g[from : to]], 1); } }"""


def program(model, index="int", declared="vector[J] a;"):
    return bk.Model(
        code=f"""{FUNCTIONS} data {{ int N, J; array[N] {index} g; array[N] real y; }}
        parameters {{ {declared} }} model {{ {model} }}"""
    ).program


@pytest.mark.parametrize(
    "model",
    [
        "y ~ normal(a[g], 1);",
        "for (i in 1:N) { int j = g[i]; y[i] ~ normal(a[j], 1); }",
        "for (j in g) a[j] ~ std_normal();",
        "for (i in 1:N) y[i] ~ normal(pick(a, g[i]), 1);",
        "target += reduce_sum(part_lpdf, y, 1, g, a);",
        "g ~ categorical(a);",
    ],
)
def test_an_index_needs_no_bounds(model):
    found = program(model)
    assert (found.data["g"].indexes, found.data["g"].indexed) == ("J", {("a", 0)})
    assert found.sizes == {"N", "J"}
    assert not found.ordered_sizes


def test_each_axis_has_its_own_index():
    found = program("y[1] ~ normal(a[1][g[1]], 1);", declared="array[2] vector[J] a;")
    assert found.data["g"].indexed == {("a", 1)}


def test_the_bound_of_a_count_is_no_number_of_groups():
    found = program("g ~ binomial(J, 0.5);", "int<lower=1, upper=J>", "")
    assert (found.data["g"].indexes, found.sizes) == (None, {"N"})


@pytest.mark.parametrize(
    ("model", "is_ordered"),
    [
        ("for (j in 2:J) a[j] ~ normal(a[j - 1], 1);", True),
        ("a[2:J] ~ normal(a[1:(J - 1)], 1);", True),
        ("tail(a, J - 1) ~ normal(head(a, J - 1), 1);", True),
        ("vector[J] level = cumulative_sum(a);", True),
        ("for (j in 1:J) a[j] ~ normal(0.1 * j, 1);", True),
        ("real last = 0; for (j in 1:J) { a[j] ~ normal(last, 1); last = a[j]; }", True),
        ("for (i in 1:N) y[i] ~ normal(a[g[i]] + 0.1 * g[i], 1);", True),
        ("vector[J - 1] cuts; g ~ ordered_logistic(to_vector(y), cuts);", True),
        ("real m; real total = 0; for (j in 1:J) { m = a[j]; total += m; } target += total;", False),
        ("vector[J] b; b[1] = 0; b[2:J] = rep_vector(1, J - 1); y ~ normal(b[g], 1);", False),
        ("vector[N] v; int at = 0; for (j in 1:J) { at += 1; v[at] = a[j]; }", False),
        ("vector[2] f; for (j in 1:J) { vector[2] p = f; f[1] = p[2] * a[j]; }", True),
        ("matrix[J, 2] m; for (j in 1:J) row(m, j) ~ std_normal();", False),
        ("vector[N] v; for (j in 1:J) for (i in 1:N) v[i] += a[j];", False),
        ("a[2] - a[1] ~ std_normal(); for (j in 1:J) if (g[1] == j) a[j] ~ std_normal();", False),
    ],
)  # fmt: skip
def test_where_order_matters(model, is_ordered):
    assert ("J" in program(model).ordered_sizes) == is_ordered
