import pickle
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import python

import bayeskit as bk
from bayeskit.cmdstan.json_input import to_json
from bayeskit.posterior.storage import FORMAT

RATE = {"k": 5, "n": 10}
SAVED = Path(__file__).parents[1] / "saved"


@pytest.mark.parametrize("name", ["schools", "radon", "types"])
def test_a_fit_comes_back_whole(name, request, tmp_path):
    fit = request.getfixturevalue(name)
    back = bk.load(fit.save(tmp_path / "é $x;.nc"))
    assert (str(back), back.record, back.settings, back.labels) == (
        str(fit),
        fit.record,
        fit.settings,
        fit.labels,
    )
    assert (back.model.hash, to_json(back.data)) == (fit.model.hash, to_json(fit.data))
    pd.testing.assert_frame_equal(back.to_frame(), fit.to_frame(), check_exact=True)
    assert back.to_arviz().identical(fit.to_arviz())


def test_arviz_opens_the_file(radon, tmp_path):
    import arviz_stats

    tree = xr.load_datatree(radon.save(tmp_path / "fit.nc"))
    assert arviz_stats.summary(tree, "alpha").index[1] == "alpha[AITKIN]"
    assert {"sample_stats", "log_likelihood", "posterior_predictive", "observed_data"} < set(tree)


def test_a_loaded_fit_needs_no_toolchain_but_can_predict_with_one(radon, tmp_path):
    radon.save(tmp_path / "fit.nc")
    code = "import bayeskit as bk; fit = bk.load('fit.nc'); fit.plot_trace(); print(fit)"
    run = python(
        code, cwd=tmp_path, env={"BAYESKIT_HOME": "none", "MPLCONFIGDIR": ".", "PYTHONUTF8": "1"}
    )
    assert run.stdout.strip() == str(radon)
    assert not (tmp_path / "none" / "toolchain").exists()
    level = bk.load(tmp_path / "fit.nc").predict({"county": "NA", "x": 0})["level"]
    # CmdStan's reader of CSV can be off in the last bit.
    np.testing.assert_allclose(level[:, 0], radon["alpha[NA]"], rtol=1e-15)


@pytest.mark.filterwarnings("ignore:.*should be refitted")
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_format_still_opens(version):
    fit = bk.load(SAVED / f"format{version}.nc")
    assert fit.labels == {"J": ["007", "NA", "Ölfus"]}
    assert (fit.seed, fit.data["k"].tolist(), fit.model.name) == (1, [1, 5, 9], "grouped_rates")
    assert fit.draws("theta").shape == (2, 20, 3)
    assert "beta_binomial" in fit.model.code
    assert "theta[Ölfus]" in str(fit)


def test_a_fit_of_the_first_release_says_everywhere_that_it_should_be_refitted(tmp_path):
    with pytest.warns(bk.SamplingWarning, match="format1.nc: This fit should be refitted.*--O1"):
        first = bk.load(SAVED / "format1.nc")
    with pytest.warns(bk.SamplingWarning, match="should be refitted"):
        again = bk.load(first.save(tmp_path / "again.nc"))
    pd.testing.assert_frame_equal(again.to_frame(), first.to_frame(), check_exact=True)
    for fit in (first, again, pickle.loads(pickle.dumps(first))):
        assert "refit" in fit.diagnose().problems
        assert "should be refitted" in str(fit)
        assert "should be refitted" in fit.report(tmp_path / "fit.html").read_text()
    assert "refit" not in bk.load(SAVED / "format2.nc").diagnose().problems


def as_first_release(path):
    """Leave the request's hash as it is, so that only the format can stop the reuse."""
    with h5py.File(path, "r+") as file:
        file.attrs["bayeskit_format"] = 1
    return path.read_bytes()


def test_a_file_of_the_first_release_is_refitted_and_kept(tmp_path, capsys):
    path, options = tmp_path / "x.nc", {"seed": 1, "min_ess": 400}
    bk.fit("rate", RATE, file=path, **options)
    old = as_first_release(path)
    (tmp_path / "x.nc.0.1.0").write_text("my notes")
    with pytest.warns(UserWarning, match=r"x.nc is refitted, since .*--O1.* as x.nc.0.1.0_"):
        assert bk.fit("rate", RATE, file=path, progress=False, **options).diagnose().ok
    assert (tmp_path / "x.nc.0.1.0_").read_bytes() == old
    assert (tmp_path / "x.nc.0.1.0").read_text() == "my notes"
    bk.fit("rate", RATE, file=path, **options)
    assert "Reusing" in capsys.readouterr().err


def test_a_batch_of_the_first_release_is_refitted_and_kept_with_one_warning(tmp_path):
    bk.fit_many("rate", [RATE, RATE], folder=tmp_path, seed=1, min_ess=400)
    old = {path.name: as_first_release(path) for path in tmp_path.iterdir()}
    with pytest.warns(UserWarning, match="is refitted, since") as warned:
        batch = bk.fit_many("rate", [RATE, RATE], folder=tmp_path, min_ess=400)
    assert len(warned) == 1
    assert batch.summary()["ok"].all()
    assert {name: (tmp_path / f"{name}.0.1.0").read_bytes() for name in old} == old
    assert all(bk.load(tmp_path / name).diagnose().ok for name in old)


def newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["bayeskit_format"] = FORMAT + 1


def flip_a_draw(path):
    with h5py.File(path) as file:
        offset = file["posterior/mu"].id.get_chunk_info(0).byte_offset
    content = bytearray(path.read_bytes())
    content[offset + 6] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer, "Upgrade bayeskit"),
        (flip_a_draw, "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "is damaged"),
        (lambda path: path.write_text("my thesis"), "not a saved fit"),
        (
            lambda path: xr.Dataset({"a": 1}).to_netcdf(path, engine="h5netcdf"),
            "not a fit that bayeskit saved",
        ),
    ],
)
def test_other_files_are_refused_and_never_overwritten(tmp_path, spoil, message):
    spoil(path := Path(shutil.copy(SAVED / "format1.nc", tmp_path / "x.nc")))
    before = path.read_bytes()
    for call in (lambda: bk.load(path), lambda: bk.fit("rate", RATE, file=path)):
        with pytest.raises(bk.DataError, match=message):
            call()
    assert path.read_bytes() == before


def test_file_reuses_only_the_same_request(tmp_path, capsys):
    def reused(data=RATE, model="rate", **options):
        bk.fit(model, data, file=tmp_path / "x.nc", min_ess=400, **options)
        return "Reusing" in capsys.readouterr().err

    assert [reused(seed=1), reused(seed=1), reused(), reused(parallel_chains=1)] == [
        False,
        True,
        True,
        True,
    ]
    assert not reused(seed=2)
    assert not reused(draws=900)
    assert not reused({"k": 6, "n": 10}, draws=900)
    assert not reused({"k": 6, "n": 10}, draws=900, inits={"theta": 0.5})
    assert bk.load(tmp_path / "x.nc").data["k"] == 6


@pytest.mark.parametrize(
    "fault",
    [
        "os.fsync = lambda _: os.kill(os.getpid(), 9)",
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN); resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))",
    ],
    ids=["killed", "disk full"],
)
def test_a_failed_save_leaves_the_earlier_file(schools, tmp_path, fault):
    before = schools.save(tmp_path / "x.nc").read_bytes()
    code = f"import os, resource, signal, sys, bayeskit as bk\nfit = bk.load(sys.argv[1])\n{fault}\nfit.save('x.nc')"
    run = python(code, SAVED / "format1.nc", cwd=tmp_path)
    assert run.returncode == -9 or (run.returncode == 1 and "Cannot write x.nc" in run.stderr), run
    assert (tmp_path / "x.nc").read_bytes() == before


def test_a_missing_folder_is_refused_before_sampling(tmp_path):
    with pytest.raises(bk.DataError, match="folder is missing"):
        bk.fit("rate", RATE, file=tmp_path / "no" / "x.nc")


def test_a_fit_is_not_saved_under_a_name_that_promises_a_table(tmp_path):
    with pytest.raises(bk.DataError, match="--format csv"):
        bk.fit("rate", RATE, file=tmp_path / "results.csv")
