import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars
import pytest

import bayeskit as bk
from bayeskit.progress import Progress
from bayeskit.toolchain import cache
from bayeskit.toolchain.discovery import find_toolchain

RATES = {f"site {k}": {"k": k, "n": 12} for k in range(2, 10)}
OPTIONS = {"seed": 1, "min_ess": 400}


@pytest.fixture(scope="module")
def expected():
    return bk.fit_many("rate", RATES, **OPTIONS).summary()


def test_one_tidy_table_of_right_answers(expected):
    assert list(expected.columns[:3]) == ["key", "parameter", "mean"]
    theta = expected.query("parameter == 'theta'")
    assert np.all(np.abs(theta["mean"] - (np.arange(2, 10) + 1) / 14) < 5 * theta["se_mean"])
    assert expected["ok"].all()


def test_order_does_not_matter(expected):
    backwards = bk.fit_many("rate", dict(reversed(RATES.items())), **OPTIONS).summary()
    pd.testing.assert_frame_equal(
        backwards.sort_values("key", kind="stable", ignore_index=True), expected
    )


def test_equal_data_get_seeds_of_their_own():
    batch = bk.fit_many("rate", [{"k": 1, "n": 2}] * 2, keep_fits=True, **OPTIONS)
    assert batch.fits[0].seed != batch.fits[1].seed


@pytest.mark.parametrize("keys", ["site", ["site"], ["site", "year"]])
def test_groupby_with_a_mapping(keys):
    table = pd.DataFrame({"site": list("aabb"), "year": 2020, "wait": [1.0, 2, 30, 40]})
    summary = bk.fit_many(
        "exponential", table.groupby(keys), mapping={"y": "wait"}, **OPTIONS
    ).summary()
    rates = summary.query("parameter == 'rate'").set_index("site")["mean"]
    assert rates.to_dict() == pytest.approx({"a": 2 / 3, "b": 2 / 70}, rel=0.15)


def test_rows_without_a_group_are_not_dropped():
    with pytest.raises(bk.DataError, match="missing in row 2"):
        bk.fit_many("exponential", pd.DataFrame({"g": ["a", None], "y": 1}).groupby("g"))


def test_a_bad_data_set_loses_no_other(expected):
    bad = {"counts": {"k": 13, "n": 12}, "stan": {"k": 1, "n": 2, "prior_a": 0}}
    with pytest.warns(bk.SamplingWarning, match="2 data sets could not be fitted"):
        batch = bk.fit_many("rate", bad | RATES, **OPTIONS)
    assert "k is 13" in batch.failures["counts"]
    assert "must be positive" in batch.failures["stan"]
    pd.testing.assert_frame_equal(batch.summary(), expected)


class Interrupted(ThreadPoolExecutor):
    def __init__(self, after):
        super().__init__(1)
        self.left = after

    def submit(self, *arguments):
        if not self.left:
            raise KeyboardInterrupt
        self.left -= 1
        future = super().submit(*arguments)
        future.result()
        return future


def test_an_interrupted_batch_resumes(expected, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        bk.fit_many("rate", RATES, folder=tmp_path, executor=Interrupted(5), **OPTIONS)
    resumed = bk.fit_many("rate", RATES, folder=tmp_path, executor=Interrupted(3), **OPTIONS)
    pd.testing.assert_frame_equal(resumed.summary(), expected)


def test_a_resumed_batch_keeps_the_seed_that_it_drew(tmp_path):
    begun = bk.fit_many("rate", {"site 5": RATES["site 5"]}, folder=tmp_path, min_ess=400)
    resumed = bk.fit_many("rate", RATES, folder=tmp_path, min_ess=400)
    afresh = bk.fit_many("rate", RATES, seed=begun.seed, min_ess=400)
    assert resumed.seed == begun.seed
    pd.testing.assert_frame_equal(resumed.summary(), afresh.summary())


def test_a_key_may_have_the_name_of_a_column():
    table = pd.DataFrame({"parameter": ["pH"], "k": 1, "n": 2})
    summary = bk.fit_many("rate", table.groupby("parameter"), **OPTIONS).summary()
    assert summary.loc[0, ["parameter_", "parameter"]].tolist() == ["pH", "theta"]


def test_polars_partitions():
    table = polars.DataFrame({"site": ["a", "a", "b"], "y": [1.0, 2.0, 30.0]})
    with pytest.raises(bk.OptionError, match="partition_by"):
        bk.fit_many("exponential", table.group_by("site"))
    batch = bk.fit_many(
        "exponential", table.partition_by("site", as_dict=True), keep_fits=True, **OPTIONS
    )
    assert {key: fit.data["y"].tolist() for key, fit in batch.fits.items()} == {
        ("a",): [1, 2],
        ("b",): [30],
    }
    assert set(batch.summary()["key"]) == {("a",), ("b",)}


def test_memory_stays_flat():
    def peak(count):
        tracemalloc.start()
        bk.fit_many("rate", [{"k": 5, "n": 12}] * count, draws=2000, **OPTIONS)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(45) - peak(5) < 40 * 800_000 / 4  # a fit's arrays take about 800 kB


def test_process_pool(expected):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        pd.testing.assert_frame_equal(
            bk.fit_many("rate", RATES, executor=pool, **OPTIONS).summary(), expected
        )


def home_without_models(folder):
    """With the precompiled headers, which would take a minute to make."""
    bk.Model("rate").compile()
    (folder / "builds").mkdir(parents=True, mode=0o700)
    for entry in cache.entries():
        if entry.title == "Stan's headers":
            shutil.copytree(entry.folder, folder / "builds" / entry.folder.name)


@pytest.mark.slow
def test_dask_workers_with_homes_of_their_own_and_one_killed(tmp_path):
    from distributed import Client, LocalCluster

    datasets = {k: {"k": k, "n": 60} for k in range(5, 45)}
    cmdstan = str(find_toolchain(Progress(False)).cmdstan)
    for name in "ab":
        home_without_models(tmp_path / name)
    cluster = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None)
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    command += ["--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
    workers = [
        subprocess.Popen(
            command,
            env=os.environ | {"BAYESKIT_HOME": str(tmp_path / name), "CMDSTAN": cmdstan},
            stderr=subprocess.DEVNULL,
        )
        for name in "ab"
    ]
    saved, done = tmp_path / "fits", threading.Event()

    def kill_midway():
        while not done.is_set():
            both_built = all(any(tmp_path.glob(f"{name}/builds/*/model")) for name in "ab")
            if both_built and 2 < len(list(saved.glob("*.nc"))) < len(datasets):
                return workers[0].kill()
            time.sleep(0.02)

    try:
        with cluster, Client(cluster) as client, ThreadPoolExecutor(1) as killer:
            client.wait_for_workers(2, timeout=120)
            killer.submit(kill_midway)
            try:
                batch = bk.fit_many(
                    "rate", datasets, executor=client, folder=saved, thin=20, **OPTIONS
                )
            finally:
                done.set()
            assert workers[0].poll() == -9
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
    local = bk.fit_many("rate", datasets, thin=20, **OPTIONS)
    pd.testing.assert_frame_equal(batch.summary(), local.summary())
