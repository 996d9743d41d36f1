"""Tables and figures for a paper, on simulated draws."""

from dataclasses import replace

import numpy as np
import pytest
from support import fit_of

import bayeskit as bk

NOISE = np.random.default_rng(1).normal(size=(4, 1000, 200))


def labelled(labels):
    result = fit_of({"a_b": NOISE[..., : len(labels)]})._result
    return bk.Fit(replace(result, draws=replace(result.draws, dims={"a_b": ["J"]}, labels={"J": labels})))  # fmt: skip


@pytest.mark.parametrize(
    ("centre", "spread", "cell"),
    [(3, 1, r"[23]\.\d\d"), (3, 0.01, r"[23]\.\d{4}"), (5000, 2000, r"[45]\d\d0"), (2e-9, 1e-10, r"[12]\.\d{3}e-09")],
)  # fmt: skip
def test_digits_end_at_the_monte_carlo_error(centre, spread, cell):
    import re

    row = fit_of({"x": centre + spread * NOISE[..., 0]}).format("markdown").splitlines()[2]
    assert re.fullmatch(cell, row.split("|")[2].strip())


def test_labels_are_escaped():
    fit = labelled(["R&D | 5% *x* <b>", r"\end{tabular} $_"])
    assert r"a_b[R\&D \| 5% \*x\* \<b\>]" in fit.format("markdown")
    assert r"a\_b[\textbackslash{}end\{tabular\} \$\_] & " in fit.format("latex")
    assert r"97.5\%" in fit.format("latex")


def test_a_table_of_bad_draws_says_so():
    fit = fit_of({"x": NOISE[..., 0] + np.arange(4)[:, None]})
    assert all("failed their checks" in fit.format(style) for style in ("markdown", "latex"))


def test_two_hundred_sorted_intervals_fit_a_page_and_no_labels_overlap():
    fit = fit_of({"theta": NOISE + np.arange(200)})
    figure = fit.plot_intervals("theta", sort=True, prob=0.5)
    figure.canvas.draw()
    assert max(figure.get_size_inches()) < 11
    labels = figure.axes[0].get_yticklabels()
    assert [own.get_text() for own in labels[:2]] == ["200", "199"]
    assert not labels[0].get_window_extent().overlaps(labels[1].get_window_extent())
    [[(low, _), (high, _)], *_] = figure.axes[0].collections[0].get_segments()
    np.testing.assert_allclose([low, high], np.quantile(fit["theta[200]"], [0.25, 0.75]))


def test_pairs_mark_divergences_and_put_scales_on_a_log_axis():
    code = "parameters { real mu; real<lower=0> tau; }"
    result = fit_of({"mu": NOISE[..., 0], "tau": np.exp(NOISE[..., 1])}, code)._result
    divergent = NOISE[..., 1] < -2.5
    panel = bk.Fit(replace(result, sampler={"divergent__": divergent})).plot_pairs().axes[1]
    assert (panel.get_xscale(), panel.get_yscale()) == ("linear", "log")
    np.testing.assert_array_equal(panel.lines[1].get_xdata(), NOISE[..., 0][divergent])
