"""What is rewritten and what is left alone. stanc judges each result; nothing is compiled."""

import re

import pytest
from support import PROGRAMS

import bayeskit as bk
from bayeskit.language.unparse import text_of
from bayeskit.progress import Progress
from bayeskit.rewrites.sampling import rewrite_for_sampling
from bayeskit.toolchain.build import check_types
from bayeskit.toolchain.discovery import find_toolchain

DATA = "data { int N, J; array[N] int g; vector[N] x, y; array[N] int k; }"


def rewritten(parameters, model, transformed=""):
    code = f"""{DATA} parameters {{ real mu; real<lower=0> tau; {parameters} }}
        transformed parameters {{ {transformed} }} model {{ {model} }}"""
    rewrite = rewrite_for_sampling(bk.Model(code=code).program)
    if rewrite:
        check_types(find_toolchain(Progress(None)), rewrite.source)
    return rewrite


@pytest.mark.parametrize(
    ("parameters", "model", "is_centred", "group_axis"),
    [
        ("vector[J] a;", "a ~ normal(mu, tau);", True, None),
        ("array[J] real a;", "for (j in 1:J) target += normal_lpdf(a[j] | mu * j, tau);", True, None),
        ("row_vector[J] a;", "for (j in 1:J) { real s = tau * j; a[j] ~ student_t(3, mu, s); }", True, None),
        ("vector[J] a;", "a ~ std_normal(); y ~ normal(mu + a[g] / sqrt(tau), 1);", False, None),
        ("vector[N] a; vector<lower=0>[N] s;", "a ~ normal(0, 1); y ~ normal(tau * s .* a, 1);", False, None),
        ("vector<offset=mu, multiplier=tau>[J] a;", "a ~ normal(mu, tau);", False, None),
        ("vector<lower=0>[J] a;", "a ~ lognormal(mu, tau);", True, None),
        ("matrix[J, 3] a;", "to_vector(a) ~ normal(0, tau);", True, None),
        ("array[J, 3] real a;", "for (j in 1:J) a[j] ~ normal(mu * j, tau);", True, None),
        ("matrix[J, 3] a; vector[3] m, s;", "for (i in 1:3) a[:, i] ~ normal(m[i], s[i]);", True, None),
        ("matrix[J, 3] a; vector[3] m, s;", "for (j in 1:J) a[j] ~ normal(m, s);", True, 0),
        ("array[J] row_vector[2] a; cov_matrix[2] S;", "a ~ multi_normal([mu, 0], S);", True, 0),
        ("matrix[2, J] a; cov_matrix[2] S;", "for (j in 1:J) a[:, j] ~ multi_normal_prec([mu, j]', S);", True, 1),
        ("matrix[2, J] a; matrix[2, 2] L;", "to_vector(a) ~ std_normal(); y ~ normal((L * a)[1, g], 1);", False, 1),
        ("array[J] vector[2] a; vector[2] s; matrix[2, 2] L;",
         "for (j in 1:J) { a[j] ~ std_normal(); y[j] ~ normal(sum(s .* (L * a[j])), 1); }", False, 0),
    ],
)  # fmt: skip
def test_effects_are_found_however_they_are_written(parameters, model, is_centred, group_axis):
    [effect] = rewritten(parameters, model).hierarchy.effects
    assert (effect.name, effect.is_centred, effect.group_axis) == ("a", is_centred, group_axis)


@pytest.mark.parametrize(
    ("parameters", "model"),
    [
        ("vector<lower=0>[J] a;", "a ~ normal(mu, tau);"),
        ("ordered[J] a;", "a ~ normal(mu, tau);"),
        ("vector[J] a;", "a ~ normal(mu, tau) T[0, ];"),
        ("vector[J] a;", "a[2:J] ~ normal(a[1:J - 1], tau);"),
        ("vector[J] a;", "for (j in 1:J) a[j] ~ normal(j > 1 ? a[j - 1] : 0, tau);"),
        ("vector[J] a;", "for (j in 2:J) a[j] ~ normal(mu, tau);"),
        ("vector[J] a;", "for (n in 1:N) a[g[n]] ~ normal(mu, tau);"),
        ("vector[J] a;", "for (n in 1:N) a ~ normal(mu, tau);"),
        ("vector[J] a;", "if (mu > 0) a ~ normal(mu, tau);"),
        ("vector[J] a;", "a ~ normal(mu, tau + sd(a));"),
        ("vector[J] a;", "target += 0.5 * normal_lpdf(a | mu, tau);"),
        ("vector[J] a; real<lower=max(a)> top;", "a ~ normal(mu, tau); top ~ std_normal();"),
    ],
)
def test_other_priors_are_no_effects(parameters, model):
    rewrite = rewritten(parameters, model)
    assert not (rewrite and rewrite.hierarchy.effects)


@pytest.mark.parametrize(
    "model",
    [
        "for (n in 1:N) y[n] ~ normal(mu, tau); target += -0.3 * target();",
        "for (n in 1:N) y[n] ~ normal(mu, tau); print(mu);",
        "for (n in 1:N) if (mu > 0) y[n] ~ normal(mu, tau);",
        "for (n in 1:N) y[n] ~ normal(mu, tau) T[1, ];",
        "for (n in 1:N) { if (y[n] > 0) break; y[n] ~ normal(mu, tau); }",
        "for (n in 1:N) mu ~ normal(0, tau);",
        "real m = mu; for (n in 1:N) { y[n] ~ normal(m, tau); m = 0.5 * m + x[n]; }",
        "vector[N] m; m[1] = mu; for (n in 2:N) { m[n] = m[n - 1] * mu; y[n] ~ normal(m[n], tau); }",
    ],
)
def test_what_a_vector_cannot_say_stays_as_written(model):
    assert rewritten("", model) is None


@pytest.mark.parametrize(
    ("transformed", "moved"),
    [
        ("vector[N] r = tanh(mu * x);", ("r",)),
        ("vector<lower=0>[N] r = mu * x;", ()),
        ("vector[N] r = log1p(mu * x);", ()),
        ('vector[N] r = mu * x; if (r[1] < 0) reject("no");', ()),
        ("real s = mu; vector[N] r = s * x; s = log1p(s);", ()),
    ],
)
def test_only_what_rejects_nothing_leaves_the_gradient(transformed, moved):
    assert rewritten("", "for (n in 1:N) y[n] ~ normal(mu, tau);", transformed).moved == moved


@pytest.mark.parametrize(
    ("transformed", "names"),
    [
        ("vector[N] r; for (n in 1:N) r[n] = a[g[n]] + mu * x[n] / 2;", ["r"]),
        ("vector[N] r = a[g] .* x; vector[N] p = inv_logit(r);", ["r", "p"]),
        ("vector[N] r; for (n in 1:N) r[n] = mu * (k[n] / 2);", []),
        ("vector[N] r; for (n in 2:N) r[n] = mu * x[n];", []),
        ("vector[N] r; for (n in 1:N) r[n] = n > 1 ? r[n - 1] : mu;", []),
        ("real s = mu; vector[N] r = s * x; s = 2 * s;", []),
        ("vector[N] r = x * (x' * x) * mu;", []),
        ("vector<lower=0>[N] r = mu * x;", []),
    ],
)
def test_only_a_plain_formula_is_left_to_numpy(transformed, names):
    rewrite = rewritten("vector[J] a;", "for (n in 1:N) y[n] ~ normal(mu, tau);", transformed)
    assert [own.name for own in rewrite.formulas] == names


def test_a_loop_over_a_linked_predictor_becomes_a_glm():
    loop = "for (n in 1:N) { real p = inv_logit(mu + tau * x[n]); k[n] ~ bernoulli(p); }"
    model = rewritten("", loop).source.code.partition("model {")[2]
    assert "k ~ bernoulli_logit_glm(" in model
    assert not re.search("for |inv_logit", model)


@pytest.mark.parametrize("path", sorted(PROGRAMS.glob("*.stan")), ids=lambda path: path.stem)
def test_a_tree_is_written_back_as_the_same_tree(path):
    def shape(node):
        parts = [shape(part) for part in node.parts]
        return parts[0] if node.kind == "block" and len(parts) == 1 else (node.kind, parts)

    tree = bk.Model(path).program.tree
    assert shape(bk.Model(code=text_of(tree.parts)).program.tree) == shape(tree)
