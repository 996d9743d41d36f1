import numpy as np
import pytest
from scipy import stats
from support import PROGRAMS, assert_mean

import bayeskit as bk
from bayeskit.cli import main

DECLARED = "int n; real x; int k[2]; "


def upgraded(tmp_path, capsysbinary, text):
    (tmp_path / "old.stan").write_text(text)
    assert main(["upgrade", str(tmp_path / "old.stan")]) == 0
    assert (tmp_path / "old.stan").read_text() == text
    return capsysbinary.readouterr().out.decode()


@pytest.mark.parametrize(
    ("old", "modern"),
    [
        ("real s[n]; # one\n  # two", "array[n] real s; // one\n  // two"),
        ("vector[2] v[n, 3];  /* rows */", "array[n, 3] vector[2] v;  /* rows */"),
        ("x <- 2 * n; k[k[1]]<-n<-1;", "x = 2 * n; k[k[1]]=n<-1;"),
        ("if (x<-1) x <- 1; else x <- -1;", "if (x<-1) x = 1; else x = -1;"),
        ("x<-1 ~ bernoulli(0.5); k = {n<-1, 0};", "x<-1 ~ bernoulli(0.5); k = {n<-1, 0};"),
        ("increment_log_prob(-n * get_lp());", "target += -n * target();"),
        ("lp__ <- lp__ + x - 1;", "target += x - 1;"),
        ("x <- normal_log((x), 0, 1);", "x = normal_lpdf((x) | 0, 1);"),
        ("x = poisson_log(n, 2); n ~ poisson_log(x);", "x = poisson_lpmf(n | 2); n ~ poisson_log(x);"),
        ("x = poisson_log_log(n, 2);", "x = poisson_log_lpmf(n | 2);"),
        ("x = gamma_cdf_log(x, 1, 1) + gamma_ccdf_log(x, 1, 1);", "x = gamma_lcdf(x | 1, 1) + gamma_lccdf(x | 1, 1);"),
        ("x = normal_cdf(x, 0, 1);", "x = normal_cdf(x | 0, 1);"),
        ("x = multiply_log(x, binomial_coefficient_log(n, 1));", "x = lmultiply(x, lchoose(n, 1));"),
        ("x = fabs(x) + fabs(n - 1);", "x = abs(x) + hypot(n - 1, 0);"),
        ("x = if_else(n, x, 2) + if_else(n, 1, 2);", "x = (n ? x : 2) + (n ? 1.0 * (1) : 2);"),
        ("if (x && n) x = !exp(x);", "if ((x != 0) && n) x = !(exp(x) != 0);"),
        ("real offset; real array; array <- offset;", "real offset_; real array_; array_ = offset_;"),
    ],
)  # fmt: skip
def test_upgrade_keeps_comments_and_layout(tmp_path, capsysbinary, old, modern):
    found = upgraded(tmp_path, capsysbinary, f"model {{ {DECLARED}\n  {old}\n}}\n")
    assert found == f"model {{ int n; real x; array[2] int k; \n  {modern}\n}}\n"


def test_includes_stay_unless_they_change_and_any_bytes_in_comments_stay(tmp_path, capsysbinary):
    (tmp_path / "new.stan").write_text("int n;")
    (tmp_path / "part.stan").write_text("real y[n];")
    (tmp_path / "m.stan").write_bytes(
        b"# caf\xe9\ndata {\n#include new.stan\n#include part.stan\n}"
    )
    assert main(["upgrade", str(tmp_path / "m.stan"), "--out", str(tmp_path / "out.stan")]) == 0
    written = (tmp_path / "out.stan").read_bytes()
    assert written.startswith(b"// caf\xe9\ndata {\n#include new.stan\n\narray[n] real y;")


def test_a_program_in_todays_syntax_is_left_as_it_is(tmp_path, capsysbinary):
    text = """functions { real safe_log(real x) { return log(x); } }
        data { real<lower=0> x; } model { target += safe_log(x)<-1; }"""
    assert upgraded(tmp_path, capsysbinary, text) == text


def test_an_old_program_runs_with_its_meaning_names_and_lines(tmp_path, capsys):
    path = PROGRAMS / "old_syntax.stan"
    y, offset = np.array([1.0, 2, 4, 5]), np.array([0.5, 0, 1, 0.5])
    data = {"y": y, "offset": offset, "count": -3, "fault": 0}
    fit = bk.fit(path, data, seed=1, inits={"lower": 1.0})
    bk.fit(path, data, seed=2)
    said = capsys.readouterr().err
    assert said.count("old syntax") == 1
    assert "poisson_log(...) is the old name of poisson_lpmf" in said
    assert_mean(fit.draws("lower"), (y - offset).mean())
    assert_mean((fit.draws("lower") - (y - offset).mean()) ** 2, 1 / 4)
    np.testing.assert_allclose(fit["halves"][0], [0.5, 1.5, 1.5])
    assert fit["score"][0] == pytest.approx(stats.poisson.logpmf(2, 3))
    assert fit["tail"][0] == pytest.approx(stats.norm.logsf(1))
    shifted = bk.load(fit.save(tmp_path / "old.nc")).predict({"y": [0], "offset": [10]})
    np.testing.assert_allclose(shifted["level"][:, 0], fit["lower"] + 10)
    with pytest.raises(bk.DataError, match=r"old_syntax.stan, line 20\)\n +if \(fault\) reject"):
        bk.fit(path, data | {"fault": 1})


def test_a_typo_is_not_called_old_syntax():
    code = """data { int y; } parameters { real eta, phi; }
        model { y ~ neg_binomial_2_log(etta, phi); }"""
    with pytest.raises(bk.ModelError, match=r"(?s)line 2.*etta.*not in scope") as raised:
        bk.fit(bk.Model(code=code), {"y": 1})
    assert "old" not in str(raised.value)
