from itertools import combinations

import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image
from pytest import approx

from bayeskit.closed_forms.conjugate import gamma_exponential
from bayeskit.closed_forms.empirical_bayes import empirical_bayes_means, empirical_bayes_rates
from bayeskit.closed_forms.probability import JointTable
from bayeskit.display.curves import plot_curves


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def simulated(groups):
    rng = np.random.default_rng(0)
    n = rng.integers(3, 100, groups)
    labels = [f"site {i}" for i in range(groups)]
    return empirical_bayes_rates(rng.binomial(n, rng.beta(0.7, 3, groups)), n, labels=labels)


def labels_of(figure):
    figure.draw_without_rendering()
    return [text for text in figure.axes[0].texts if text.get_text()]


def test_curves_differ_in_both_colour_and_style():
    curves = {"_a": [0, 1], "$b^$": [1, 0], "c": [1, 1]}
    figure = plot_curves([0, 1], curves, xlabel="x")
    figure.draw_without_rendering()
    (axis,) = figure.axes
    assert len(axis.get_legend().get_texts()) == 3
    assert len({line.get_color() for line in axis.lines}) == 3
    assert len({line.get_linestyle() for line in axis.lines}) == 3


def test_update_plot_is_not_flattened_by_an_infinite_prior():
    update = gamma_exponential([6] * 14, prior_shape=0.1, prior_rate=0.5)
    (axis,) = update.plot().axes
    _, likelihood, posterior = axis.lines
    for line in (likelihood, posterior):
        assert np.trapezoid(line.get_ydata(), line.get_xdata()) == approx(1, abs=1e-3)
        assert 0.5 < line.get_ydata().max() / axis.get_ylim()[1] < 1


@pytest.mark.parametrize(("groups", "strength", "count"), [(33, 1, 33), (33, 40, 33), (300, 1, 10)])
def test_shrinkage_labels_do_not_overlap(groups, strength, count):
    result = simulated(groups).with_strength(strength)
    figure = result.plot()
    texts, table = labels_of(figure), result.table()
    assert len(texts) == count
    for text in texts:
        assert text.xy == approx(tuple(table.loc[text.get_text(), ["observed", "mean"]]))
    boxes = [text.get_window_extent() for text in texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_many_groups_are_binned():
    (cells,) = simulated(20_000).plot().axes[0].collections
    assert cells.get_array().sum() == 20_000
    assert len(cells.get_array()) < 5000


def test_complete_pooling_and_empty_groups_are_drawn():
    rates = empirical_bayes_rates([5, 5, 0], [10, 10, 0]).plot()
    means = empirical_bayes_means([1, 3, 1, 3], list("aabb")).plot()
    for figure in (rates, means):
        assert figure.axes[0].get_title() == "Complete pooling"
        assert len(labels_of(figure)) == 2


def test_animation_saves_as_a_gif_and_plays_in_a_notebook(tmp_path):
    animation = simulated(6).animate([1, 10, 40])
    animation.save(tmp_path / "shrinkage.gif", writer="pillow")
    with Image.open(tmp_path / "shrinkage.gif") as gif:
        assert gif.n_frames == 3
    assert len(labels_of(pyplot.gcf())) == 6
    assert animation._repr_html_().count("data:image/png") == 3


def test_square_shows_both_bands_and_their_crossing():
    (axis,) = JointTable.unit_square(X=(0.1, 0.4), Y=(0.5, 0.7)).plot().axes
    bounds = np.array([patch.get_bbox().bounds for patch in axis.patches])
    assert bounds == approx(np.array([[0.1, 0, 0.3, 1], [0, 0.5, 1, 0.2], [0.1, 0.5, 0.3, 0.2]]))
