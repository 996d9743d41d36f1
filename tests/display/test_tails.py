"""No figure hides a tail without a sign. All draws here are simulated."""

import re

import numpy as np
import pytest
from support import fit_of

import bayeskit as bk

SHAPE = (4, 1000)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def shares(axis, of):
    """The percentages that the axis gives for its left and right."""
    text = "\n".join(note.get_text() for note in axis.texts)
    found = (re.search(p, text) for p in (rf"← ([\d.]+)% of {of}", rf"([\d.]+)% of {of}.* →"))
    return [float(match[1]) if match else 0 for match in found]


def percents(*events):
    return pytest.approx([100 * np.mean(event) for event in events], rel=0.05)


def predictive(y, replicates):
    kind = "int" if y.dtype.kind == "i" else "real"
    code = f"data {{ int N; array[N] {kind} y; }} generated quantities {{ array[N] {kind} y_rep; }}"
    return fit_of({"y_rep": replicates}, code, {"N": np.array(len(y)), "y": y}).plot_predictive()


def test_histogram_and_density_show_the_bulk_of_cauchy_draws(random):
    draws = random.standard_cauchy(SHAPE)
    histogram = fit_of({"x": draws}).plot_histogram().axes[0]
    heights, edges, _ = histogram.patches[0].get_data()
    assert heights.max() == pytest.approx(1 / np.pi, rel=0.15)
    assert np.sum(heights > heights.max() / 2) > 4
    for axis in histogram, fit_of({"x": draws}).plot_density().axes[0]:
        assert shares(axis, "draws") == percents(draws < edges[0], draws > edges[-1])


@pytest.mark.parametrize("kind", ["histogram", "density"])
def test_ordinary_draws_and_a_second_mode_are_shown_whole(random, kind):
    far = random.normal(size=SHAPE) + 100 * (random.random(SHAPE) < 0.1)
    for draws in random.exponential(size=SHAPE), far:
        axis = getattr(fit_of({"x": draws}), f"plot_{kind}")().axes[0]
        assert axis.get_xlim()[1] >= draws.max()
        assert not axis.texts


def test_infinite_draws_are_a_tail(random):
    draws = np.where(random.random(SHAPE) < 0.2, np.inf, random.normal(size=SHAPE))
    fit = fit_of({"x": draws})
    assert shares(fit.plot_density().axes[0], "draws") == percents(False, np.isinf(draws))
    assert "not finite" in fit.plot_trace().axes[0].texts[0].get_text()


def test_replicated_counts_beyond_the_observed_are_gathered(random):
    y = 20 + random.poisson(3, 50)
    replicates = random.poisson(random.lognormal(3, 2, (*SHAPE, 50)))
    axis = predictive(y, replicates).axes[0]
    first, *_, last = axis.get_xticks()
    assert axis.get_xticklabels()[-1].get_text() == f"≥{last}"
    assert shares(axis, "replicates") == percents(replicates <= first, replicates >= last)


def test_missing_outcomes_are_left_out_on_both_sides(random):
    y, replicates = random.normal(size=29), random.normal(size=(*SHAPE, 29))
    y[:12], replicates[..., :12] = np.nan, 1000
    figure = predictive(y, replicates)
    *copies, _, observed = figure.axes[0].lines
    assert observed.get_xdata()[1:].tolist() == sorted(y[12:])
    assert observed.get_ydata()[-1] == 1
    assert max(line.get_xdata().max() for line in copies) < 10
    assert "12 of 29 values of y are missing" in figure.get_suptitle()
    few = predictive(y[10:15], replicates[..., 10:15]).axes[0]
    assert [label.get_text() for label in few.get_xticklabels()] == ["3", "4", "5"]
    with pytest.raises(bk.DataError, match="no observed value"):
        predictive(y[:12], replicates[..., :12])


def test_a_prior_wider_than_the_axis_is_marked(radon):
    axis = radon.plot_prior_posterior("beta").axes[0]
    prior, (left, right) = radon.prior()["beta"], axis.get_xlim()
    assert shares(axis, "prior") == percents(prior < left, prior > right)

    update = bk.normal_normal([10], sigma=0.5, prior_mean=8, prior_sd=20)
    axis = update.plot().axes[0]
    left, right = axis.get_xlim()
    assert shares(axis, "prior") == percents(update.prior.cdf(left), update.prior.sf(right))

    axis = bk.fit("rate", {"k": 0, "n": 100}, seed=1).plot_prior_posterior().axes[0]
    assert [note.get_text() for note in axis.texts] == ["prior goes on →"]
