"""One model on many data sets."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.batches.runner import Runner, batch_settings, seed_saved_in
from bayeskit.errors import (
    DataError,
    OptionError,
    SamplingWarning,
    listing,
    warn,
)
from bayeskit.fitted import Fit
from bayeskit.model import ModelLike, as_model
from bayeskit.posterior.diagnostics import Diagnosis
from bayeskit.progress import Progress
from bayeskit.settings import Inits


@dataclass(repr=False)
class Batch:
    """The results of `fit_many`, each under the key of its data set.

    Attributes
    ----------
    diagnoses
        The verdict on each fit.
    failures
        The error message for each data set that could not be fitted.
    fits
        The fits themselves, with `keep_fits=True`.
    seed
        The seed from which each fit's seed was derived.
    key_names
        The columns of `summary()` that hold the key.

    Examples
    --------
    >>> batch = bk.fit_many("rate", {"good": {"k": 2, "n": 10}, "bad": {"k": 11, "n": 10}})
    >>> list(batch.diagnoses), list(batch.failures)
    (['good'], ['bad'])
    """

    seed: int
    key_names: list[str]
    diagnoses: dict[Hashable, Diagnosis] = field(default_factory=dict)
    failures: dict[Hashable, str] = field(default_factory=dict)
    fits: dict[Hashable, Fit] = field(default_factory=dict)
    _tables: dict[Hashable, pd.DataFrame] = field(default_factory=dict)

    def summary(self) -> pd.DataFrame:
        """The summaries of all the fits, in one table.

        Returns
        -------
        pandas.DataFrame
            A row for each data set and scalar: the key, `parameter`, the columns of `Fit.summary`,
            and `ok`, which says whether that fit passed its checks.

        Examples
        --------
        >>> batch = bk.fit_many("rate", [{"k": 2, "n": 10}, {"k": 7, "n": 10}])
        >>> batch.summary()["parameter"].tolist()
        ['theta', 'lp__', 'theta', 'lp__']
        """
        if not self._tables:
            return pd.DataFrame(columns=[*self.key_names, "parameter", "ok"])
        lengths = [len(table) for table in self._tables.values()]
        keys = [key if len(self.key_names) > 1 else [key] for key in self._tables]
        left = pd.DataFrame(keys, columns=self.key_names).iloc[np.repeat(range(len(keys)), lengths)]
        right = pd.concat(self._tables.values()).reset_index(names="parameter")
        right["ok"] = np.repeat([self.diagnoses[key].ok for key in self._tables], lengths)
        left = left.rename(columns={name: f"{name}_" for name in right})
        return pd.concat([left.reset_index(drop=True), right], axis=1)

    def _troubles(self) -> list[str]:
        lines = []
        if flagged := [key for key, verdict in self.diagnoses.items() if not verdict.ok]:
            lines += [
                f"{len(flagged)} fits failed their checks (see diagnoses): {listing(flagged)}."
            ]
        if self.failures:
            key, message = next(iter(self.failures.items()))
            lines += [
                f"{len(self.failures)} data sets could not be fitted (see failures): "
                f"{listing(self.failures)}. For {key}: {message}"
            ]
        return lines

    def __repr__(self) -> str:
        total = len(self._tables) + len(self.failures)
        heading = f"{len(self._tables)} of {total} data sets fitted, from seed {self.seed}."
        return "\n".join([heading, *self._troubles(), "", str(self.summary())])


def fit_many(
    model: ModelLike,
    datasets: Any,
    *,
    mapping: Mapping[str, Any] | None = None,
    executor: Any = None,
    folder: str | os.PathLike[str] | None = None,
    keep_fits: bool = False,
    seed: int | None = None,
    inits: Inits | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Batch:
    """Fit one model to each of many data sets. One that fails is reported and costs no other.

    Parameters
    ----------
    model
        As for `fit`.
    datasets
        A list, a dict or a pandas groupby. Each member is anything that `fit` takes as data.
    mapping
        Keywords of `Data` to apply to each, such as `{"y": "duration", "labels": "speaker"}`.
    executor
        A `concurrent.futures` executor or a Dask client; by default, this machine's cores.
        Workers need bayeskit, but no disk in common.
    folder
        Save each fit there, and reuse those that are already there and unchanged.
    keep_fits
        Keep every fit in memory, and not only its summary.
    seed
        Each fit's seed is derived from this and its key, so order does not matter. By default a
        resumed batch keeps its seed.
    inits, progress, **options
        As for `fit`.

    Returns
    -------
    Batch
        Its `summary()` is one table for all the fits.

    Warns
    -----
    SamplingWarning
        Once, if any data set failed or any fit failed its checks.

    Examples
    --------
    >>> batch = bk.fit_many("rate", {"a": {"k": 2, "n": 10}, "b": {"k": 7, "n": 10}})
    >>> batch.summary().query("parameter == 'theta'")["key"].tolist()
    ['a', 'b']
    """
    keyed, key_names = _keyed(datasets)
    if not isinstance(mapping, Mapping | None):
        raise OptionError('mapping must be a dict of the keywords of Data, such as {"y": "time"}.')
    directory = None if folder is None else Path(folder).expanduser()
    if directory and seed is None:
        seed = seed_saved_in(directory, keyed)
    settings = batch_settings(seed, options, ["inits", "progress", "folder"])
    batch = Batch(settings.seed, key_names)
    runner = Runner(as_model(model), settings, mapping or {}, inits, directory)
    outcomes = dict(runner.run(keyed, executor, keep_fits, Progress(progress)))
    for key in keyed:
        if isinstance(outcome := outcomes[key], str):
            batch.failures[key] = outcome
        else:
            batch._tables[key], batch.diagnoses[key] = outcome.table, outcome.diagnosis
            batch.fits |= {key: outcome.fit} if outcome.fit else {}
    if troubles := batch._troubles():
        warn("\n".join(troubles), SamplingWarning)
    return batch


def _keyed(datasets: Any) -> tuple[Mapping[Hashable, Any], list[str]]:
    if isinstance(datasets, Mapping):
        return datasets, ["key"]
    if isinstance(datasets, Sequence) and not isinstance(datasets, str):
        return dict(enumerate(datasets)), ["key"]
    if not isinstance(datasets, pd.api.typing.DataFrameGroupBy):
        raise OptionError(
            "datasets must be a list, a dict, or a groupby of a pandas DataFrame. For Polars, pass "
            "table.partition_by(column, as_dict=True)."
        )
    if len(unkeyed := np.flatnonzero(datasets.ngroup().isna())):
        raise DataError(f"The group is missing in row {listing(unkeyed + 1)}. Fill it in.")
    names = [str(name or "key") for name in datasets.size().index.names]
    is_wrapped = len(names) == 1 and isinstance(datasets.keys, list)
    return {key[0] if is_wrapped else key: group for key, group in datasets}, names
