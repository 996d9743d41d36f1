import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import bayeskit as bk


@pytest.fixture
def files(tmp_path):
    """A run of CmdStan by hand, thinned and with its warm-up saved."""
    (tmp_path / "d.json").write_text('{"k": 5, "n": 10, "prior_a": 1, "prior_b": 1}')
    options = (
        "sample num_chains=2 num_samples=100 num_warmup=50 thin=3 save_warmup=1 data file=d.json"
    )
    subprocess.run(
        [bk.Model("rate").compile(), *options.split()],
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    return sorted(tmp_path.glob("*.csv"))


def test_csv_files_load_without_their_warmup(files, tmp_path):
    expected = [pd.read_csv(path, comment="#")["theta"][17:] for path in files]
    for given in (files, tmp_path, str(tmp_path / "output_*.csv")):
        fit = bk.load(given)
        np.testing.assert_allclose(fit.draws("theta"), expected, rtol=1e-14)
    assert "warmup=50; thin=3" in str(fit)
    assert bk.load(fit.save(tmp_path / "x.nc")).summary().equals(fit.summary())


def test_a_folder_with_runs_on_different_data_is_not_pooled(files, tmp_path):
    files[1].write_text(files[1].read_text().replace("d.json", "other.json"))
    with pytest.raises(bk.DataError, match="different data files"):
        bk.load(tmp_path)
    assert bk.load(files).settings.chains == 2


def test_refusals(files, tmp_path):
    with pytest.raises(bk.DataError, match="named twice"):
        bk.load([files[0], files[0]])
    with pytest.raises(bk.DataError, match="the same draws"):
        bk.load([files[0], shutil.copy(files[0], tmp_path / "copy.csv")])
    files[1].write_bytes(files[1].read_bytes()[:-400])
    with pytest.raises(bk.DataError, match="cut short"):
        bk.load(files)
    files[1].write_text("a,b\n1,2\n")
    with pytest.raises(bk.DataError, match="not output of CmdStan"):
        bk.load(files)
