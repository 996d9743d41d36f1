"""Each call of the workflow beside the same steps by hand, with cmdstanpy and ArviZ."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import arviz_base
import arviz_plots
import arviz_stats
import matplotlib
import numpy as np
import pandas as pd
from matplotlib import pyplot

import bayeskit as bk
from bayeskit.bundled.entries import FOLDER
from benchmarks import peers
from benchmarks.peers import timed
from benchmarks.suite import CASES
from benchmarks.waiting import versus


def batches() -> Iterator[pd.DataFrame]:
    """200 small fits with summaries, against a loop. One run each."""
    random = np.random.default_rng(1)

    def regression() -> dict[str, Any]:
        X = random.normal([5, 20], [1, 4], (40, 2))
        return {"X": X, "y": random.normal(3 + X @ [0.5, -0.2], 2)}

    def time_both(model: Any, path: Path, make: Callable[[], Any]) -> tuple[float, float]:
        datasets, stock = [make() for _ in range(200)], peers.stock_model(path)
        complete = [bk.Model(model).check(data).values for data in datasets]
        bk.Model(model).compile()
        loop = sum(timed(lambda d: peers.stock_fit(stock, d, 1).summary(), d)[0] for d in complete)
        return timed(lambda: bk.fit_many(model, datasets, seed=1).summary())[0], loop

    rows = {
        "rate": time_both(
            "rate", FOLDER / "rate.stan", lambda: {"k": random.integers(5, 25), "n": 30}
        ),
        "regression": time_both("regression", FOLDER / "regression.stan", regression),
        "a user's regression": time_both(CASES[0].path, CASES[0].path, regression),
    }
    yield versus(rows, "stock loop")


def calls() -> Iterator[pd.DataFrame]:
    """On grouped_means with its 806 rows, from a fit. Medians of 3 seeds, or 21 if quick."""
    matplotlib.use("agg")
    name, data = "grouped_means", bk.example_data("grouped_means")
    fit = bk.fit(name, data, seed=1)
    values, model = fit.data, peers.stock_model(FOLDER / f"{name}.stan")
    stock = peers.stock_fit(model, values, 1)
    names = list(fit.model.program.parameters)

    def fresh() -> bk.Fit:
        return bk.Fit(replace(fit._result))  # with nothing cached

    def arrays(run: Any, *keys: str) -> dict[str, Any]:
        return {
            k: run.stan_variable(k).reshape(4, 1000, *run.stan_variable(k).shape[1:]) for k in keys
        }

    def tree(**groups: Any) -> Any:
        return arviz_base.from_dict({"posterior": arrays(stock, *names), **groups})

    def checks() -> Any:
        return model.generate_quantities(values | {"with_checks": 1}, stock)

    def scored(**groups: Any) -> Any:
        return tree(log_likelihood=arrays(checks(), "log_lik"), **groups)

    def prior(seed: int) -> Any:
        return peers.stock_fit(model, values | {"prior_only": 1}, seed, adapt_delta=0.99)

    def drawn(_: object) -> None:
        pyplot.gcf().canvas.draw()
        pyplot.close("all")

    def predictive() -> Any:
        replicates = {"y": arrays(checks(), "y_rep")["y_rep"]}
        return tree(posterior_predictive=replicates, observed_data={"y": values["y"]})

    new = values | {"N_new": 2, "group_new": [1, 2]}
    pairs: dict[str, tuple[Callable[[int], object], Callable[[int], object]]] = {
        "sample_prior": (
            lambda s: bk.sample_prior(fit.model, values, seed=s).summary(),
            lambda s: prior(s).summary(),
        ),
        "plot_prior_posterior": (
            lambda s: drawn(fresh().plot_prior_posterior(names)),
            lambda s: drawn(arviz_plots.plot_prior_posterior(tree(prior=arrays(prior(s), *names)))),
        ),
        "plot_predictive": (
            lambda s: drawn(fresh().plot_predictive()),
            lambda s: drawn(arviz_plots.plot_ppc_dist(predictive())),
        ),
        "sensitivity": (
            lambda s: fresh().sensitivity(),
            lambda s: arviz_stats.psense_summary(scored(log_prior=arrays(stock, "lprior"))),
        ),
        "loo": (lambda s: fresh().loo(), lambda s: arviz_stats.loo(scored(), pointwise=True)),
        "compare": (
            lambda s: bk.compare({"a": fresh(), "b": fresh()}),
            lambda s: arviz_stats.compare({"a": scored(), "b": scored()}),
        ),
        "predict": (
            lambda s: fit.predict({"group": [1, 2]}).summary(),
            lambda s: (
                model.generate_quantities(new, stock)
                .draws_pd(["expected", "new_measurement"])
                .describe()
            ),
        ),
        "optimize": (
            lambda s: bk.optimize(fit.model, values, seed=s, jacobian=True),
            lambda s: model.optimize(values, seed=s, jacobian=True).optimized_params_pd,
        ),
        "laplace": (
            lambda s: bk.approximate(fit.model, values, method="laplace", seed=s),
            lambda s: model.laplace_sample(values, seed=s).stan_variables(),
        ),
        "pathfinder": (
            lambda s: bk.approximate(fit.model, values, method="pathfinder", seed=s),
            lambda s: model.pathfinder(values, seed=s).stan_variables(),
        ),
        "advi": (
            lambda s: bk.approximate(fit.model, values, method="advi", seed=s),
            lambda s: model.variational(values, seed=s).stan_variables(),
        ),
    }
    quick = ("predict", "optimize", "laplace", "pathfinder", "advi")
    rows = {}
    for call, pair in pairs.items():
        seeds = range(1, 22) if call in quick else peers.SEEDS
        rows[call] = tuple(np.median([[timed(way, seed)[0] for way in pair] for seed in seeds], 0))
    yield versus(rows, "by hand")
