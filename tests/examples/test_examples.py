"""Each example, run as a user would run it."""

import functools
import http.server
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from PIL import Image
from scipy import stats

from bayeskit.examples import __main__ as command
from bayeskit.examples import outputs, rates

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real tables are not shipped")


class Run:
    """What one run printed, by heading, and what it wrote."""

    def __init__(self, text, folder):
        self.text, self.folder = text, folder
        parts = re.split(r"^== (.*) ==$", text, flags=re.MULTILINE)
        self.sections = dict(zip(parts[1::2], parts[2::2], strict=True))
        self.files = {path.name for path in folder.iterdir()}
        for name in self.files - {"predictions.csv"}:
            with Image.open(folder / name) as image:
                assert np.asarray(image.convert("L")).std() > 5, f"{name} is blank"

    def row(self, heading, label):
        """The numbers in the first row with this label, under the heading that starts so."""
        text = next(body for title, body in self.sections.items() if title.startswith(heading))
        line = re.search(rf"^ *{re.escape(label)} +(.*)", text, re.MULTILINE)[1]
        return [float(word) for word in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", line)]


@pytest.fixture
def run(tmp_path, capsys):
    def run(name, data=None):
        if isinstance(data, pd.DataFrame):
            data.to_csv(tmp_path / "own.csv", index=False)
            data = tmp_path / "own.csv"
        status = command.main([name, f"--out={tmp_path}", *([f"--data={data}"] if data else [])])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return Run(printed.out, tmp_path / name)

    return run


@pytest.fixture
def served(tmp_path):
    """The address at which a local server offers the files in `tmp_path`."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def pngs(names):
    return {f"{name}.png" for name in names.split()}


def near(mean, sd, effective_draws):
    """Within four Monte Carlo standard errors."""
    return pytest.approx(mean, abs=4 * sd / np.sqrt(effective_draws))


def test_schools_from_the_command_line(tmp_path):
    words = [sys.executable, "-m", "bayeskit.examples", "schools"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    result = Run(done.stdout, tmp_path / "build" / "schools")
    assert "4 chains, each with iter=2000; warmup=1000; thin=1" in result.text
    assert re.search(r"mean +se_mean +sd +2.5% +25% +50% +75% +97.5% +n_eff +Rhat", result.text)
    mean, se_mean = result.row("Posterior", "mu")[:2]
    assert mean == pytest.approx(7.93, abs=4 * se_mean)
    assert result.row("Shapes", "fit.to_array()") == [1000, 4, 19]
    assert result.files == pngs("trace intervals")


def test_schools_keeps_the_users_labels(run):
    towns = ["Ash", "Bay", "Cove", "Dale", "Eyot", "Fen"]
    table = pd.DataFrame({"town": towns, "y": [1, 4, 2, 6, 3, 5], "sigma": 1.5})
    result = run("schools", table)
    assert 3.5 < result.row("Posterior", "theta[Dale]")[0] < 6


def test_exponential(run):
    result = run("exponential")
    assert "Gamma(14.1, 86.698)" in result.text
    assert result.row("Mean waiting", "posterior mean of 1 / rate") == [round(86.698 / 13.1, 4)]
    assert (
        "Thinning interval = 10\nNumber of chains = 3\nSample size per chain = 1000" in result.text
    )
    exact = stats.invgamma(13, scale=86.198).expect(lb=1, ub=10, conditional=True)
    mean, _, _, error = result.row("Uniform prior", "mean_time")
    assert mean == pytest.approx(exact, abs=4 * error)
    assert all("stand-in" in heading for heading in result.sections)
    assert result.files == pngs("candidates likelihood prior posterior update trace uniform-update")


def test_exponential_leaves_the_tutorials_bounds_behind(run):
    seconds = np.arange(100, 2100, 100)
    result = run("exponential", pd.DataFrame({"seconds": seconds}))
    mean, _, _, error = result.row("Uniform prior", "mean_time")
    assert mean == pytest.approx(seconds.sum() / (len(seconds) - 2), abs=4 * error)
    assert "Gamma(0.1, 0.5)" not in result.text
    assert "stand-in" not in result.text


def test_rates(run):
    result = run("rates")
    assert "n.sims = 40000" in result.sections["One rate: 5 of 10"]
    assert re.search(r"pD = 0.[78] and DIC", result.sections["One rate: 5 of 10"])
    assert result.row("Estimates of delta", "delta")[0] == near(6 / 12 - 8 / 12, 0.19, 5000)
    assert result.row("Estimates of the common", "theta")[0] == near(13 / 22, 0.1, 300)
    assert result.files == pngs("betas graphs trace rate difference common")


def test_rates_on_the_users_counts(run, monkeypatch):
    limits = []
    draw = rates.plot_posterior

    def watched(*arguments, **options):
        figure = draw(*arguments, **options)
        limits.append(figure.axes[0].get_ylim()[1])
        return figure

    monkeypatch.setattr(rates, "plot_posterior", watched)
    result = run("rates", pd.DataFrame({"k": [100, 300, 200], "n": 10_000}))
    assert result.row("Estimates of delta", "delta")[0] == near(-0.02, 0.002, 5000)
    assert result.row("Estimates of the common", "theta")[0] == near(601 / 30_002, 0.0008, 300)
    assert min(limits) > 100  # the book's limit of 10 would cut these peaks off


def test_rates_with_one_experiment(run, tmp_path):
    (tmp_path / "one.json").write_text('{"k": 1, "n": 4}')
    result = run("rates", tmp_path / "one.json")
    assert result.row("Draws of theta", "theta")[3] == near(2 / 6, 0.18, 10_000)
    assert "difference.png" not in result.files


def test_rats(run):
    result = run("rats")
    assert result.row("The first rows", "1") == [151, 199, 246, 283, 320]
    assert result.row("The population", "mu_alpha")[0] == near(242.47, 2.74, 2000)
    table = pd.read_csv(result.folder / "predictions.csv").set_index(["quantity", "rat", "day"])
    assert len(table) == 2 * 30 * 101
    width = table["upper"] - table["lower"]
    assert (
        width["expected"].xs(100, level="day") > 3 * width["expected"].xs(22, level="day")
    ).all()
    assert (width["new_measurement"] > width["expected"]).all()
    assert result.files == {*pngs("weights trace predictions"), "predictions.csv"}


def test_rats_on_a_long_table_with_a_gap_in_other_units(run):
    random = np.random.default_rng(0)
    calves = pd.DataFrame({"animal": [f"calf{n}" for n in range(12)], "born": 40_000})
    calves = calves.assign(born=random.normal(40_000, 4000, 12), gain=random.normal(800, 80, 12))
    table = calves.merge(pd.DataFrame({"day": [200, 250, 300, 350, 400]}), how="cross").iloc[1:]
    table["weight"] = random.normal(table["born"] + table["gain"] * table["day"], 2000)
    result = run("rats", table[["animal", "day", "weight"]])
    one_slope_error = 2000 / np.sqrt(25_000)  # the noise, over the spread of the days
    gain = result.row("The population", "mu_beta")[0]
    assert gain == near(calves["gain"].mean(), one_slope_error, 12)
    predicted = pd.read_csv(result.folder / "predictions.csv")
    assert (predicted["day"].min(), predicted["day"].max()) == (100, 500)
    assert set(predicted["rat"]) == set(calves["animal"])


def test_regression(run):
    result = run("regression")
    assert list(result.sections) == ["Posterior (simulated data)"]
    assert "between 0 and 3" in result.text
    assert result.row("Posterior", "b[X1]")[0] > 0 > result.row("Posterior", "b[X2]")[0]
    assert result.files == pngs("trace intervals check predictions")


def test_regression_on_named_columns_in_large_units(run):
    random = np.random.default_rng(0)
    area, age = random.uniform(40, 200, 80), random.uniform(0, 90, 80)
    price = random.normal(3000 * area - 500 * age, 20_000)
    homes = {"home": [f"no. {n}" for n in range(80)], "area": area, "age": age, "y": price}
    result = run("regression", pd.DataFrame(homes))
    least_squares = np.linalg.lstsq(np.column_stack([area, age, np.ones(80)]), price)[0]
    mean, _, sd = result.row("Posterior", "b[area]")[:3]
    assert mean == near(least_squares[0], sd, 1000)
    assert "simulated" not in result.text


def test_bayes_theorem(run):
    result = run("bayes-theorem")
    assert result.row("A point", "P(X and Y)") == [3, 50]
    assert result.row("Conditional", "P(1 change | 1 head)") == [2, 3]
    assert result.row("Conditional", "P(1 head | 1 change)") == [1, 2]
    assert result.row("The line y = a x + b (simulated data)", "a")[0] < 0
    most_probable, mean = result.row("The same line", "a")[:2]
    assert (most_probable, mean) == (0, near(0.12404, 0.0956, 2000))
    assert result.files == pngs("square line line-posterior positive positive-posterior")


def test_bayes_theorem_on_the_users_points(run):
    x, y = [1, 2, 3, 4, 5], [210, 390, 620, 790, 1010]
    result = run("bayes-theorem", pd.DataFrame({"x": x, "y": y, "sigma": 20}))
    assert result.row("The line", "a")[0] == pytest.approx(np.polyfit(x, y, 1)[0], rel=1e-3)


def test_empirical_bayes_says_everywhere_that_it_is_simulated(run, monkeypatch):
    notes = set()

    def deliver(name, output, folder):
        if name.endswith((".png", ".gif")):
            notes.add(pyplot.gcf().get_suptitle())
        outputs.deliver(name, output, folder)

    monkeypatch.setattr(command, "deliver", deliver)
    result = run("empirical-bayes")
    assert all(heading.endswith("(simulated data)") for heading in result.sections)
    stills = "features ratios shrinkage-1 shrinkage-10 shrinkage-40 shrinkage-marginal vowels"
    assert result.files == {*pngs(stills), "shrinkage.gif"}
    with Image.open(result.folder / "shrinkage.gif") as animation:
        assert animation.n_frames > 2
    assert notes == {"Simulated data"}


@needs_shared
def test_the_real_dialect_table(run):
    result = run("empirical-bayes", SHARED / "ustya.csv")
    assert result.row("A beta fitted", "shape1") == pytest.approx([1.5906, 0.4127], rel=1e-3)
    assert result.row("A beta fitted", "shape2") == pytest.approx([5.446, 1.5767], rel=1e-3)
    assert result.row("Posterior means", "avm1922") == [0.4125, 0.355, 0.28963]
    assert result.row("A beta-binomial", "mean")[0] == pytest.approx(0.172046)
    assert "simulated" not in result.text


@needs_shared
def test_the_real_vowel_table(run):
    result = run("empirical-bayes", SHARED / "icelandic_vowels.csv")
    assert result.row("Speaker tt01", "the speaker's mean") == [89.349, 1.8769, 86.944, 91.754]
    assert result.files == {"vowels.png"}


def test_counts_from_a_url(run, served, tmp_path):
    (tmp_path / "shops.csv").write_text("shop,k,n\nN,0,5\nE,9,40\nS,30,50\nW,4,31\n")
    k, n, observed, _, _, mean = run("empirical-bayes", f"{served}/shops.csv?v=2").row(
        "Rates", "N"
    )[:6]
    assert (k, n, observed) == (0, 5, 0)
    assert 0 < mean < 43 / 126


def test_measurements_in_groups(run):
    result = run("empirical-bayes", pd.DataFrame({"y": [1, 3, 7, 9], "group": list("aabb")}))
    assert result.row("Means", "a")[3] == pytest.approx(7 / 3, rel=1e-5)


def test_any_other_bundled_model(run):
    result = run("line")
    assert list(result.sections) == ["Posterior (simulated data)"]
    assert result.files == {"trace.png"}
    own = run("rate", pd.DataFrame({"k": [9], "n": [10]}))
    assert own.row("Posterior", "theta")[0] == pytest.approx(10 / 12, abs=0.02)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("exponential", "y\n3\n-1\n", r"y\[2\]"),
        ("rates", "k,n\n11,10\n", r"k\[1\]"),
        ("schools", "y\n1\n2\n3\n", "sigma is missing"),
        ("rats", "a,b\n1,2\n", "wide table"),
        ("regression", "y\n1\n2\n", "a column for each predictor"),
        ("regression", "y,x\n1,a\n2,a\n", "has only 'a'"),
        ("regression", "y,x,z\n1,1,4\n2,2,5O\n4,3,7\n", "5O"),
        ("bayes-theorem", "x,y\n1,2\n2,3\n", "sigma is missing"),
        ("empirical-bayes", "a,b\n1,2\n", "needs the columns .* It has a, b"),
        ("empirical-bayes", "k,n\n1,2\n5,4\n", r"k\[2\] is 5"),
        ("empirical-bayes", "speaker,gender,feature,conservative,total\na,f,x,few,4\n", "few"),
        ("empirical-bayes", "speaker,vowel.dur\na,long\nb,80\n", "long"),
        ("grouped_means", "", "empty"),
        ("shools", "y\n1\n", "Did you mean 'schools'"),
    ],
)
def test_a_mistake_gets_a_message(name, text, message, tmp_path, capsys):
    (tmp_path / "bad.csv").write_text(text)
    assert command.main([name, f"--data={tmp_path / 'bad.csv'}", f"--out={tmp_path}"]) == 1
    printed = capsys.readouterr()
    assert re.search(message, printed.err)
    assert not printed.out


def test_a_missing_page_gets_a_message(served, capsys):
    assert command.main(["empirical-bayes", f"--data={served}/absent.csv"]) == 1
    assert "absent.csv: cannot be downloaded (HTTP Error 404" in capsys.readouterr().err


def test_a_missing_file_ends_the_process_with_no_traceback(tmp_path):
    words = [sys.executable, "-m", "bayeskit.examples", "rats", "--data=absent.csv"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: absent.csv: cannot be read")
