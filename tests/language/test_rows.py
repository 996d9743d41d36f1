import pytest

import bayeskit as bk
from bayeskit.language.rows import Rows

FUNCTIONS = """functions {
    vector centred(vector v) { return v - mean(v); }
    vector doubled(vector v) { vector[rows(v)] w; for (i in 1:rows(v)) w[i] = 2 * v[i]; return w; }
    real hinge(real v) { if (v < 0) return 0; return v; }
}"""


def mixes(lines):
    program = bk.Model(
        code=f"""{FUNCTIONS} data {{ int N, J, K; vector[N] x; matrix[N, K] X; array[N] int g; }}
        parameters {{ vector[J] a; vector[K] b; real s; }}
        generated quantities {{ vector[N] out; {lines} }}"""
    ).program
    return bool(Rows(program.flow, "N").mixing_in(["out"]))


@pytest.mark.parametrize(
    "lines",
    [
        "out = to_vector(normal_rng(a[g] + X * b + log(x) / 100, s));",
        "for (i in 1:N) out[i] = poisson_log_rng(a[g[i]] + dot_product(X[i], b) + X[i, ] * b);",
        "real m; for (i in 1:N) { m = 0; for (k in 1:K) m += X[i, k] * b[k]; out[i] = m; }",
        "real m; for (i in 1:N) { m = x[i]; out[i] = m; } for (n in 1:N) { m = out[n]; out[n] = m; }",
        "out = doubled(x) * mean(a); for (i in 1:N) out[i] += hinge(x[i]) + (g[i] == 1 ? s : 0);",
        "out = append_col(rep_vector(1, N), X) * append_row(s, b) + col(X, 1) .* X[:, 2];",
        "out = (b' * X')';",
        "for (i in 1:N) { if (x[i] < 0) continue; out[i] = x[i]; }",
    ],
)
def test_rows_that_stay_apart(lines):
    assert not mixes(lines)


@pytest.mark.parametrize(
    "lines",
    [
        "out = x - x[1];",
        "out = centred(x);",
        "real m = 0; for (i in 1:N) m += x[i]; out = x - m;",
        "real m = 0; for (i in 1:N) if (x[i] > m) m = x[i]; out = x / m;",
        "out = qr_thin_Q(X) * b;",
        "for (i in 1:N) out[i] = rank(x, i);",
        "for (i in 1:N) out[i] = s * i;",
        "out = x / N;",
        "out = x / rows(x);",
        "for (i in 2:N) out[i] = x[i] - x[i - 1];",
        "for (i in 1:N) for (n in 1:N) out[i] += x[n] < x[i];",
        "out = X * (X' * x);",
        "vector[J] total; for (i in 1:N) total[g[i]] += x[i]; out = total[g];",
        "int count = 0; for (i in 1:N) { count += 1; out[i] = count; }",
        "for (i in 1:N) { if (x[i] < 0) break; out[i] = x[i]; }",
        "out = x[sort_indices_asc(x)];",
    ],
)
def test_rows_that_rest_on_others(lines):
    assert mixes(lines)
