import pytest

import bayeskit as bk


@pytest.mark.parametrize(
    ("block", "old", "modern"),
    [
        ("data", "real<lower=0> sigma[N];", "array[N] real<lower=0> sigma;"),
        ("data", "vector[2] v[N, 3];  // rows", "array[N, 3] vector[2] v;  // rows"),
        ("data", "int y; # the outcome", "int y; // the outcome"),
        ("data", "real[N] y;", "array[N] real y;"),
        ("model", "real a; a <- 2 * N;", "real a; a = 2 * N;"),
        ("model", "increment_log_prob(-N);", "target += -N;"),
        ("model", "target += normal_log(N, 0, 1);", "target += normal_lpdf(N | 0, 1);"),
        ("model", "target += poisson_log(N, 2);", "target += poisson_lpmf(N | 2);"),
        ("model", "target += normal_cdf_log(N, 0, 1);", "target += normal_lcdf(N | 0, 1);"),
        ("model", "target += fabs(N);", "target += abs(N);"),
    ],
)
def test_error_shows_the_modern_line(tmp_path, block, old, modern):
    opening = "data { int N;" if block == "data" else "data { int N; } model {"
    (tmp_path / "old.stan").write_text(f"{opening}\n\n  {old}\n}}\n")
    with pytest.raises(bk.ModelError) as raised:
        bk.fit(tmp_path / "old.stan", {"N": 1})
    assert f"{tmp_path / 'old.stan'}, line 3" in str(raised.value)
    assert str(raised.value).endswith(f"Today the line is:\n    {modern}")


def test_a_modern_mistake_gets_no_such_advice():
    with pytest.raises(bk.ModelError, match=r"(?s)line 2.*not in scope") as raised:
        bk.fit(bk.Model(code="model {\n target += poisson_log_lpmf(1 | b<-1);\n}"))
    assert "before 2.33" not in str(raised.value)
