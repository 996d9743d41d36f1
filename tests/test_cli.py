import inspect
import io
import json

import pandas as pd
import pytest
from support import PROGRAMS, outside_file, radon_tables

import bayeskit as bk
from bayeskit.cli import main
from bayeskit.cli.parser import build_parser
from bayeskit.cli.tables import write_table


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split() if isinstance(line, str) else list(map(str, line))) == status
        return capsys.readouterr()

    return run


def test_from_two_tables_to_a_saved_fit_and_all_that_reads_it(run, radon, tmp_path):
    homes, counties = radon_tables()
    homes.rename(columns={"y": "Log Radon"}).to_csv("homes.csv", sep=";", decimal=",", index=False)
    counties.to_excel("counties.xlsx", index=False)
    fitted = run(
        [
            "fit",
            PROGRAMS / "radon.stan",
            "homes.csv",
            "counties.xlsx",
            "--map",
            "y=log radon",
            "--seed",
            1,
            "--min-ess",
            400,
            "--out",
            "fit.nc",
        ]
    )
    assert run("summary fit.nc").out == fitted.out
    table = pd.read_csv(
        io.StringIO(run("summary fit.nc --format csv --parameters alpha").out), index_col=0
    )
    pd.testing.assert_frame_equal(table, radon.summary("alpha"), check_names=False)
    assert json.loads(run("summary fit.nc --format json").out)[2]["parameter"] == "alpha[Ölfus]"
    assert "DIC" in run("summary fit.nc --style jags").out
    run("plot fit.nc --kind intervals --parameters alpha")
    assert (tmp_path / "intervals.png").read_bytes().startswith(b"\x89PNG")
    run("report fit.nc")
    assert "AITKIN" in (tmp_path / "report.html").read_text()


def test_real_tables_in_one_command(run):
    vowels = run(
        [
            "fit",
            "grouped_means",
            outside_file("icelandic_vowels.csv"),
            "--map",
            "y=vowel.dur",
            "--map",
            "group=speaker",
            "--seed",
            1,
        ]
    )
    assert "theta[tt01]" in vowels.out
    dialect = bk.read_data(outside_file("ustya.csv")).query("feature == 'a-e'")
    fit = bk.fit(
        "grouped_rates", bk.Data(dialect, k="conservative", n="total", labels="speaker"), seed=1
    )
    assert fit.summary().loc["theta[avm1922]", "mean"] == pytest.approx(0.4149, abs=0.01)


def test_check_compiles_nothing(run, tmp_path, monkeypatch):
    monkeypatch.setenv("BAYESKIT_HOME", str(tmp_path / "home"))
    (tmp_path / "d.R").write_text("y <- c(1, 2, 3)\n")
    assert "n: 3" in run("check schools d.R --set sigma=[1,1,2]").out
    assert not (tmp_path / "home").exists()
    assert "bayeskit setup" in run("doctor", 1).err


def test_an_ordered_outcome_keeps_its_order_into_the_predictive_check(run, tmp_path):
    (tmp_path / "m.stan").write_text(
        "data { int N, K; array[N] int<lower=1, upper=K> y; } parameters { ordered[K - 1] c; }"
        "model { c ~ normal(0, 3); for (n in 1:N) y[n] ~ ordered_logistic(0, c); }"
        "generated quantities { array[N] int y_rep; for (n in 1:N) y_rep[n] = ordered_logistic_rng(0, c); }"
    )
    (tmp_path / "d.csv").write_text("id,y\n" + "1,good\n" * 5 + "2,poor\n" * 20 + "3,fair\n" * 10)
    assert "--order" in run("check m.stan d.csv", 1).err
    assert "leaves out 'fair'" in run("check m.stan d.csv --order y=poor,good", 1).err
    run("fit m.stan d.csv --order y=poor,fair,good --min-ess 400 --out fit.nc")
    axis = bk.load("fit.nc").plot_predictive().axes[0]
    assert [label.get_text() for label in axis.get_xticklabels()] == ["poor", "fair", "good"]
    assert [bar.get_height() for bar in axis.patches] == [20, 10, 5]


def test_upkeep(run):
    run("fit rate --example --seed 1")
    assert "MB  rate" in run("cache").out
    assert "IN USE" in run("doctor").out
    assert run("setup").out.startswith("Ready")
    assert "grouped_means (version 1)" in run("models").out
    assert "normal_rng" in run("lookup rnorm").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit school", "Did you mean 'schools'"),
        ("fit schools gone.csv", "gone.csv: cannot be read"),
        ("fit rate --set k=11 --set n=10", "upper bound is 10"),
        ("fit rate --example --chains 0", "chains is 0"),
        ("summary gone.nc", "not a file"),
        ("plot gone.nc --out a.doc", "must end in .png"),
    ],
)
def test_a_mistake_gives_a_message_and_status_one(run, line, message):
    out, err = run(line, 1)
    assert (out, message in err) == ("", True)


def test_csv_holds_no_formula(capsys):
    write_table(pd.DataFrame({"name": ["=1+1", "t[a;=2]"], "mean": [-1.5, 2]}), "csv")
    assert capsys.readouterr().out.splitlines()[1:] == ['"\'=1+1",-1.5', '"t[a;=2]",2.0']


def test_every_option_of_fit_is_on_the_command_line(capsys):
    with pytest.raises(SystemExit):
        build_parser().parse_args(["fit", "--help"])
    usage = capsys.readouterr().out.replace("--no-", "--")
    for name in list(inspect.signature(bk.fit).parameters)[2:]:
        assert f"--{name.replace('_', '-')}" in usage


def test_loo_compare_and_predict_give_what_python_does(run, tmp_path):
    table = pd.DataFrame({"=who": ["=1+1", "@b"] * 10, "y": [0.1 * n + n % 2 for n in range(20)]})
    grouped = bk.fit("grouped_means", bk.Data(table, group="=who"), seed=1, min_ess=400)
    pooled = bk.fit("regression", bk.Data(table.assign(x=range(20)), X=["x"]), seed=1)
    grouped.save("=grouped.nc")
    pooled.save("pooled.nc")
    rows = pd.read_csv(io.StringIO(run("loo =grouped.nc --format csv").out))
    assert rows["elpd_i"].sum() == pytest.approx(grouped.loo().elpd)
    ranked = pd.read_csv(io.StringIO(run("compare =grouped.nc pooled.nc --format csv").out))
    assert set(ranked["fit"]) == {"'=grouped", "pooled"}
    table[:2].to_csv("new.csv", index=False)
    new = pd.read_csv(io.StringIO(run("predict =grouped.nc new.csv --seed 3 --format csv").out))
    assert list(new["'=who"][:2]) == ["'=1+1", "'@b"]
    assert list(new["upper"]) == pytest.approx(
        grouped.predict(table[:2], seed=3).summary()["upper"]
    )
