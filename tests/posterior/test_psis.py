import numpy as np
from arviz_stats.base import array_stats
from scipy.special import logsumexp

from bayeskit.posterior import psis


def test_the_tails_alone_give_arvizs_estimate():
    random = np.random.default_rng(1)
    log_lik = -random.gamma(np.linspace(0.3, 3, 70), np.linspace(0.05, 1.5, 70), (2000, 70))
    elpd, shapes = psis.leave_one_out(psis.tails_of(log_lik, psis.tail_length(2000, 0.7)), 2000)
    weights, theirs = array_stats.psislw(log_lik.T, r_eff=0.7)
    np.testing.assert_allclose(shapes, theirs, atol=1e-8)
    np.testing.assert_allclose(elpd, logsumexp(weights + log_lik.T, axis=1), atol=1e-8)


def test_a_constant_is_its_own_estimate():
    elpd, shapes = psis.leave_one_out(psis.tails_of(np.full((400, 1), -2.0), 61), 400)
    np.testing.assert_allclose([elpd[0], shapes[0]], [-2, 0], atol=1e-12)
