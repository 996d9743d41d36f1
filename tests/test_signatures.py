import re
from itertools import product

import numpy as np
import pytest
from scipy import special, stats

import bayeskit as bk
from bayeskit.language.foreign import translations
from bayeskit.signatures import _merged
from bayeskit.toolchain.stan_functions import Signature, stan_functions


def functions(name):
    return list(dict.fromkeys(bk.lookup(name).table["function"]))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rnorm", ["normal_rng"]),
        ("stats::dpois", ["poisson_lpmf"]),
        ("pexp", ["exponential_cdf", "exponential_lcdf", "exponential_lccdf"]),
        ("dnbinom", ["neg_binomial_lpmf", "neg_binomial_2_lpmf"]),
        ("qnorm", ["", "inv_Phi"]),
        ("dmnorm", ["multi_normal_lpdf"]),
        ("norm.logpdf", ["normal_lpdf"]),
        ("scipy.stats.binom.sf", ["binomial_lccdf"]),
        ("scipy.stats.norm", [f"normal_{end}" for end in ("lpdf", "cdf", "lcdf", "lccdf", "rng")]),
        ("scipy.special.gamma", ["tgamma"]),
        ("lkj_corr", ["lkj_corr_lpdf", "lkj_corr_rng"]),
        ("normal_lupdf", ["normal_lpdf"]),
        ("ilogit", ["inv_logit"]),
        ("solve", ["inverse", "mdivide_left"]),
        ("rowSums", ["ones_vector"]),
        ("log1p()", ["log1p"]),
    ],
)
def test_names_lead_to_stan_functions(name, expected):
    assert functions(name) == expected


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("rnorm", "JAGS takes a precision"),
        ("dnorm", "R: dnorm(mean, sd) is Stan's normal(mean, sd)"),
        ("dnorm", "JAGS: dnorm(mu, tau) is Stan's normal(mu, inv_sqrt(tau))"),
        ("dnorm", "returns the logarithm"),
        ("dbin", "dbin(p, n) is Stan's binomial(n, p)"),
        ("expon", "SciPy takes a scale, Stan a rate"),
        ("student_t", "student_t(k, mu, inv_sqrt(tau))"),
        ("qgamma", "Stan has no quantile function for gamma"),
        ("phyper", "Stan has no cumulative distribution function for hypergeometric"),
        ("rf", "has no counterpart in Stan"),
        ("reduce_sum", "any number of arguments"),
        ("exp", "exp also takes complex values and arrays"),
    ],
)
def test_notes(name, words):
    assert words in str(bk.lookup(name))


@pytest.mark.parametrize(
    ("name", "words"), [("rnrom", "Near names: .*rnorm"), ("ROWSUMS", "rowSums"), (3, "text")]
)
def test_refusals(name, words):
    with pytest.raises(bk.OptionError, match=words):
        bk.lookup(name)


def test_vectorised_variants_print_as_one():
    assert len(stan_functions()["normal_lpdf"]) == 64
    assert str(bk.lookup("dnorm")).startswith("normal_lpdf(reals, reals, reals) => real\n\n")
    assert bk.lookup("rbinom").table["arguments"].tolist() == ["ints, reals"]


def test_merging_invents_no_signature():
    pairs = [("real", "real"), ("real", "matrix"), ("matrix", "real"), ("real",)]
    rows = _merged([Signature(pair, "real") for pair in pairs])
    spelt = [product(*(a.split(" | ") for a in arguments.split(", "))) for arguments, _ in rows]
    assert len(rows) == 3
    assert sorted(pair for row in spelt for pair in row) == sorted(pairs)


def test_types_that_hold_commas_stay_whole():
    assert ("array[,] real",) in [s.arguments for s in stan_functions()["to_matrix"]]
    assert {len(s.arguments) for s in stan_functions()["integrate_1d"]} == {6, 7}
    assert stan_functions()["pi"] == [Signature((), "real")]


def test_every_name_in_the_table_exists():
    known = {*stan_functions(), *(re.sub("_lp[dm]f$", "", name) for name in stan_functions())}
    for entry in translations():
        named = re.findall(r"\w+(?=\()", entry.stan) + re.findall(r"\b[a-z]+_\w+", entry.remark)
        assert set(named) <= known, entry
        if entry.language == "SciPy":
            module = stats if entry.is_distribution else special
            assert hasattr(module, entry.name), entry


def test_scipy_translations_give_stans_densities():
    """Evaluate both sides of each univariate line: theirs in SciPy, ours in Stan."""
    values = {"a": 1.7, "b": 2.3, "c": 1.4, "df": 5.5, "kappa": 1.2, "loc": 0.3, "mu": 2.2}
    values |= {"p": 0.3, "s": 0.8, "scale": 0.6, "n": 7, "M": 20, "N": 5, "low": 0, "high": 4}
    expected, calls = {}, []
    for entry in translations():
        theirs = getattr(stats, entry.name, None) if entry.language == "SciPy" else None
        is_univariate = isinstance(theirs, stats.rv_continuous | stats.rv_discrete)
        if entry.is_distribution and entry.stan and is_univariate:
            frozen = eval(f"theirs{entry.arguments}", {"theirs": theirs, **values})
            discrete = isinstance(theirs, stats.rv_discrete)
            point, suffix = (1, "lpmf") if discrete else (0.7, "lpdf")
            density = frozen.logpmf(point) if discrete else frozen.logpdf(point)
            expected[entry.name] = density - np.log(2) * entry.name.startswith("half")
            calls.append(entry.stan.replace("(", f"_{suffix}({point} | ", 1))
    constants = "".join(
        f"{'int' if type(v) is int else 'real'} {k} = {v};" for k, v in values.items()
    )
    code = f"""transformed data {{ {constants} }}
        parameters {{ real z; }} model {{ z ~ std_normal(); }}
        generated quantities {{ vector[{len(calls)}] densities = [{", ".join(calls)}]'; }}"""
    found = bk.fit(bk.Model(code=code), chains=1, draws=4000, seed=1)["densities"][0]
    assert len(expected) > 25
    assert dict(zip(expected, found, strict=True)) == pytest.approx(expected, rel=1e-5)
