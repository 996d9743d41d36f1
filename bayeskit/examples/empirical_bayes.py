"""Empirical Bayes for speakers' use of a dialect form, and for the length of their vowels.

The real tables (Daniel and others, 2019; Coretta, 2016) are not ours to ship, so the default is
a pair of simulated ones.
"""

import math

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.animation import FuncAnimation
from matplotlib.figure import Figure

import bayeskit as bk
from bayeskit.closed_forms.conjugate import ConjugateUpdate
from bayeskit.closed_forms.shrinkage import RateShrinkage, Shrinkage
from bayeskit.display.figures import BLUE, COLORS, literal, panels
from bayeskit.errors import listing
from bayeskit.examples.outputs import SEED, SIMULATED, Outputs, noted, titled
from bayeskit.examples.sources import Given, label_column

STRENGTHS = (1, 10, 40)


def simulated_dialect() -> pd.DataFrame:
    """Twenty speakers and three features. The younger a speaker, the rarer the dialect form."""
    random = np.random.RandomState(SEED)  # the one generator whose stream NumPy keeps fixed
    speakers = pd.DataFrame(
        {
            "speaker": [f"sim{number:02}" for number in range(1, 21)],
            "year": np.sort(random.randint(1920, 1997, 20)),
            "gender": random.choice(["f", "m"], 20),
        }
    )
    table = speakers.merge(pd.DataFrame({"feature": ["sim-a", "sim-b", "sim-c"]}), how="cross")
    usual = 0.5 * np.exp((1920 - table["year"]) / 25)
    total = np.exp(random.uniform(1.5, 5.5, len(table))).astype(int)
    kept = random.binomial(total, random.beta(8 * usual, 8 * (1 - usual)))
    return table.assign(conservative=kept, innovative=total - kept, total=total)


def simulated_vowels() -> pd.DataFrame:
    data = bk.example_data("grouped_means")
    return pd.DataFrame({"speaker": data["group"], "vowel.dur": data["y"]})


def overview(table: pd.DataFrame) -> pd.DataFrame:
    ranges = table.select_dtypes("number").agg(["min", "median", "max"]).T.map("{:g}".format)
    columns = pd.DataFrame(
        {"type": table.dtypes, "rows": table.count(), "distinct": table.nunique()}
    )
    return columns.join(ranges).fillna("")


def one_feature(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the feature a-e, or else of the first feature."""
    is_chosen = table["feature"] == "a-e"
    return table[is_chosen if is_chosen.any() else table["feature"] == table["feature"].iloc[0]]


def by_ratio(table: pd.DataFrame) -> pd.DataFrame:
    ratio = table["conservative"] / table["total"]
    return table.assign(ratio=ratio).sort_values("ratio", kind="stable")


def plot_features(table: pd.DataFrame) -> Figure:
    """A panel for each feature, with its own scale and its own order of speakers."""
    features = list(by_ratio(table).groupby("feature"))
    columns = min(len(features), 4)
    rows = math.ceil(len(features) / columns)
    height = 0.9 + 0.125 * table["speaker"].nunique()
    figure, axes = panels(rows, columns, size=(max(2.8 * columns, 4), rows * height + 0.6))
    for axis, (feature, own) in zip(axes, features, strict=False):
        for number, gender in enumerate(table["gender"].unique()):
            ratios = own["ratio"].where(own["gender"] == gender)
            style = {"marker": "o^sD"[number % 4], "color": COLORS[number % len(COLORS)]}
            axis.plot(ratios, range(len(own)), ls="", ms=4, label=literal(gender), **style)  # type: ignore[arg-type]
        axis.set_yticks(range(len(own)), map(literal, own["speaker"]), fontsize=7)
        axis.set(title=literal(feature), xlabel="Share of dialect forms", ylim=(-1, len(own)))
        axis.grid(axis="y", color="0.93")
    for unused in axes[len(features) :]:
        unused.remove()
    figure.supylabel("Speaker", fontsize="medium")
    keys = list(axes[0].lines)
    figure.legend(handles=keys, title="Gender", loc="outside lower center", ncols=4, frameon=False)
    return figure


def shrink_speakers(rows: pd.DataFrame) -> dict[str, RateShrinkage]:
    """The tutorial's beta, fitted to the ratios, and the beta-binomial, fitted to the counts."""
    k, n, labels = rows["conservative"], rows["total"], rows["speaker"]
    return {
        "ratios": bk.empirical_bayes_rates(k, n, labels=labels, method="ratios"),
        "marginal": bk.empirical_bayes_rates(k, n, labels=labels),
    }


def plot_ratios(result: RateShrinkage) -> Figure:
    figure, [axis] = panels()
    axis.hist(result.groups["observed"].dropna(), 15, color=BLUE, edgecolor="white")
    axis.set(xlabel="Observed rate", ylabel="Number of groups")
    axis.locator_params(axis="y", integer=True)
    return figure


def animate(result: Shrinkage, note: str) -> FuncAnimation:
    animation = result.animate((1, 2, 4, 10, 20, 40))
    noted(pyplot.gcf(), note)
    return animation


def update_speaker(table: pd.DataFrame, speaker: str) -> ConjugateUpdate:
    """A normal fitted to everyone's durations is the prior for one speaker's mean."""
    prior = bk.empirical_bayes_means(table["vowel.dur"], table["speaker"], method="values").prior
    own = table.loc[table["speaker"] == speaker, "vowel.dur"]
    return bk.normal_normal(own, sigma=own.std(), prior_mean=prior.mean(), prior_sd=prior.std())


def vowel_intervals(update: ConjugateUpdate) -> pd.DataFrame:
    rows = {"the speaker's mean": update.posterior, "a new vowel": update.predictive}
    figures = [(row.mean(), row.std(), *row.interval(0.8)) for row in rows.values()]
    return pd.DataFrame(figures, index=list(rows), columns=["mean", "sd", "10%", "90%"])


def plot_speaker(update: ConjugateUpdate) -> Figure:
    figure = update.plot(prob=0.8)
    figure.axes[0].set_xlabel("Mean vowel duration, ms (shaded: 80% posterior interval)")
    return figure


def _shrinkage_figures(result: RateShrinkage, note: str) -> Outputs:
    yield "ratios.png", noted(plot_ratios(result), note)
    for strength in STRENGTHS:
        yield f"shrinkage-{strength}.png", noted(result.with_strength(strength).plot(), note)
    yield "shrinkage.gif", animate(result, note)


def _dialect(table: pd.DataFrame, note: str) -> Outputs:
    # The other features are only drawn, but a fault in their counts is a fault all the same.
    bk.beta_binomial(table["conservative"], table["total"])
    rows = one_feature(table)
    results = shrink_speakers(rows)
    yield titled("Columns of the dialect table", note), overview(table)
    yield titled("Speakers by ratio", note), by_ratio(rows).set_index("speaker")
    yield "features.png", noted(plot_features(table), note)
    yield titled("A beta fitted to the ratios other than 0 and 1", note), results["ratios"]
    means = {f"x{n}": results["ratios"].with_strength(n).table()["mean"] for n in STRENGTHS}
    yield titled("Posterior means under stronger priors", note), pd.DataFrame(means)
    yield from _shrinkage_figures(results["ratios"], note)
    yield titled("A beta-binomial fitted to all the counts", note), results["marginal"]
    yield "shrinkage-marginal.png", noted(results["marginal"].plot(), note)


def _vowels(table: pd.DataFrame, note: str) -> Outputs:
    everyone = bk.empirical_bayes_means(table["vowel.dur"], table["speaker"], method="values")
    counts = table["speaker"].value_counts()
    speaker = "tt01" if "tt01" in counts else counts.index[0]
    update = update_speaker(table, speaker)
    yield titled("A normal fitted to all vowel durations", note), everyone.estimates
    yield titled(f"Speaker {speaker}, with 80% intervals", note), vowel_intervals(update)
    yield "vowels.png", noted(plot_speaker(update), note)


def _counts(table: pd.DataFrame, note: str) -> Outputs:
    name = label_column(table)
    result = bk.empirical_bayes_rates(table["k"], table["n"], labels=table[name] if name else None)
    yield "Rates", result
    yield from _shrinkage_figures(result, note)


def _measurements(table: pd.DataFrame, note: str) -> Outputs:
    result = bk.empirical_bayes_means(table["y"], table["group"])
    yield "Means", result
    yield "shrinkage-1.png", noted(result.plot(), note)


_BY_COLUMNS = {
    ("speaker", "gender", "feature", "conservative", "total"): _dialect,
    ("speaker", "vowel.dur"): _vowels,
    ("k", "n"): _counts,
    ("y", "group"): _measurements,
}


def run(given: Given | None) -> Outputs:
    if given is None:
        yield from _dialect(simulated_dialect(), SIMULATED)
        yield from _vowels(simulated_vowels(), SIMULATED)
        return
    columns = next((names for names in _BY_COLUMNS if set(names) <= set(given)), None)
    if columns is None:
        wanted = "; or ".join(map(listing, _BY_COLUMNS))
        raise bk.DataError(f"The table needs the columns {wanted}. It has {listing(given, 20)}.")
    if isinstance(given, dict):
        try:
            given = pd.DataFrame({name: given[name] for name in columns})
        except ValueError:
            raise bk.DataError(f"{listing(columns)} must be lists of one length.") from None
    yield from _BY_COLUMNS[columns](given.set_axis(range(1, len(given) + 1)), "")
