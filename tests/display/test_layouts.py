import numpy as np
from support import fit_of

NOISE = np.random.default_rng(0).normal(size=(4, 1000, 6))


def lines_of(fit):
    return {line.split()[0]: line for line in str(fit).splitlines() if line}


def test_an_odd_row_or_name_widens_no_other():
    plain = lines_of(fit_of({"x": NOISE}))
    odd = {"sharp": 1e8 + 1e-4 * NOISE[..., 0], "n" * 70: NOISE[..., 1]}
    lines = lines_of(fit_of({"x": NOISE} | odd))
    assert lines["x[1]"] == plain["x[1]"]
    median = float(lines["sharp"].split()[6])
    assert abs(median - np.median(odd["sharp"])) < 1e-5


def test_a_quantity_in_tiny_units_is_no_constant():
    cells = lines_of(fit_of({"x": 1e-15 * NOISE[..., 0]}))["x"].split()
    assert cells[3] == f"{1e-15 * NOISE[..., 0].std(ddof=1):.2e}"
    assert cells[-1] != "NaN"


def test_a_row_that_misses_the_limit_is_not_rounded_onto_it():
    shifts = np.linspace(0.2, 0.45, 200) * (np.arange(4) == 0)[:, None, None]
    values = NOISE[..., :1] + shifts
    rhats = fit_of({"x": values}).summary()["Rhat"].to_numpy()
    barely = np.flatnonzero((rhats > 1.01) & (rhats < 1.0105))[0]
    fit = fit_of({"x": values[..., barely]})
    assert lines_of(fit)["x"].endswith(" 1.011")
    assert "above 1.01 for x (1.011)" in str(fit)
