import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from scipy.signal import lfilter

from bayeskit import Model
from bayeskit.data.check import StanData
from bayeskit.display import layouts
from bayeskit.display.report import MAX_SCALARS, write_report
from bayeskit.errors import DataError
from bayeskit.posterior.diagnostics import diagnose
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import FIXED, NUTS, Record, Result
from bayeskit.settings import Settings

HOSTILE = '</script><!--<script><img src=x onerror="throw 1">\'&amp; $code Ölfus'


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def simulated(arrays, *, divergences=0, labels=None, algorithm=NUTS, **record):
    chains, draws = shape = next(iter(arrays.values())).shape[:2]
    divergent = np.zeros(shape, int)
    divergent.flat[1 : 1 + 3 * divergences : 3] = 1
    sampler = {
        "divergent__": divergent,
        "treedepth__": np.full(shape, 3),
        "accept_stat__": np.full(shape, 0.9),
        "energy__": noise(*shape, seed=9),
    }
    return Result(
        Model(code="").program,
        Draws(arrays, {"theta": ["J"]}, {"J": labels or []}),
        sampler if algorithm == NUTS else {},
        StanData({"y": np.array([8675309.125])}),
        Settings(chains=chains, draws=draws, seed=271828),
        Record(**{"model": "demo", "date": "today", **record}, algorithm=algorithm),
    )


def write(result, path):
    write_report(result, diagnose(result), path)
    return path


@pytest.fixture(scope="module")
def browser():
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])


@pytest.fixture
def show(browser, tmp_path):
    """Open a result's report. A script error, a malformed shape or a request fails the test."""
    page, trouble = browser.new_page(), []
    path = tmp_path / "fit.html"
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on(
        "request",
        lambda request: (
            request.url.startswith((path.as_uri(), "data:", "blob:")) or trouble.append(request.url)
        ),
    )

    def open_report(result):
        page.goto(write(result, path).as_uri())
        return page

    yield open_report
    page.close()
    assert not trouble


def names(page):
    return page.locator("tbody tr:not(.unmatched) th").all_text_contents()


def texts(page, figure):
    return page.locator(f"#{figure} text").all_text_contents()


def bars(page, figure):
    """The heights of each set of bars, in pixels."""
    paths = [node.get_attribute("d") for node in page.locator(f"#{figure} .bars").all()]
    ends = [np.array(re.findall(r" ([\d.]+)V([\d.]+)", d), float) for d in paths]
    return [pair[:, 0] - pair[:, 1] for pair in ends]


def crosses(page):
    d = page.get_attribute("#pairs .divergent", "d")
    return np.array(re.findall(r"M([\d.]+) ([\d.]+)", d), float)


def test_verdict_comes_first_and_cells_are_the_printed_ones(show):
    result = simulated({"mu": 1e-4 * noise(4, 500)}, divergences=7, priors=["mu ~ flat"])
    page = show(result)
    assert page.locator("h2").first.text_content() == "Do not rely on these draws yet"
    assert "7 of 2,000 draws ended in a divergence" in page.inner_text("#verdict")
    *cells, tail = page.locator("tbody td").all_text_contents()
    assert float(cells.pop(1)) == pytest.approx(result.statistics["se_mean"].item(), rel=0.05)
    assert cells == layouts.rows(result.statistics.drop(columns="se_mean"), 2)[1][1:-1]
    assert int(tail) == round(result.statistics.loc["mu", "tail_eff"])
    assert all(words in page.inner_text("#model") for words in ("mu ~ flat", "271828"))
    bfmi = re.findall(r"\d\.\d\d", page.inner_text("#energy figcaption"))
    assert list(map(float, bfmi)) == pytest.approx([2] * 4, abs=0.25)  # independent energies
    assert "8675309" not in page.content()


def test_sorting_is_numeric_with_nan_last(show):
    theta = noise(2, 50, 4) + np.array([100, np.nan, -20, 9])
    page = show(simulated({"theta": theta}, labels=["a", "b", "c", "d"]))
    page.get_by_role("button", name="mean", exact=True).press("Enter")
    assert names(page) == ["theta[c]", "theta[d]", "theta[a]", "theta[b]"]
    page.keyboard.press("Enter")
    assert names(page) == ["theta[a]", "theta[d]", "theta[c]", "theta[b]"]
    assert page.text_content("[aria-sort=descending]") == "mean"


def test_search_and_choosing(show):
    page = show(simulated({"mu": noise(2, 50), "theta": noise(2, 50, 40)}))
    for query in ("THETA[4", "theta 4"):
        page.fill("#search", query)
        assert names(page) == ["theta[4]", "theta[40]"]
    page.get_by_role("button", name="theta[40]").press("Enter")
    assert "theta[40]" in texts(page, "trace")
    page.keyboard.press("ArrowUp")
    assert "theta[39]" in texts(page, "density")
    page.go_back()
    assert page.locator("#chosen option:checked").text_content() == "theta[40]"
    assert "rank of theta[40]" in texts(page, "ranks")
    assert "lag of theta[40]" in texts(page, "autocorrelation")
    page.fill("#search", "sigma")
    assert (names(page), page.text_content("#count")) == ([], "No name matches.")


def test_charts_show_the_draws(show):
    slow = lfilter([1], [1, -0.8], noise(4, 5000))
    apart = noise(4, 5000) + np.array([[0], [0], [0], [50]])
    page = show(simulated({"slow": slow, "apart": apart, "coin": (noise(4, 5000) > 0.6745) * 1}))
    assert "apart" in texts(page, "trace")  # a bad fit opens on what is wrong
    page.select_option("#chosen", label="slow")
    [lags] = bars(page, "autocorrelation")
    assert lags / lags[0] == pytest.approx(0.8 ** np.arange(25), abs=0.04)
    assert "Thinned to 8,000 of 20,000 draws" in page.inner_text("#trace")
    page.select_option("#chosen", label="apart")
    assert (bars(page, "ranks")[3] > 0).tolist() == [False] * 15 + [True] * 5
    assert page.locator("tbody tr", has_text="apart").locator(".failing").count() == 3
    page.select_option("#chosen", label="coin")
    [[zeros, ones]] = bars(page, "density")
    assert zeros / ones == pytest.approx(3, abs=0.15)
    assert np.min(bars(page, "ranks")) > 0.6 * np.max(bars(page, "ranks"))  # despite the ties


def test_density_is_on_the_density_scale(show):
    page = show(simulated({"x": 1000 + 0.1 * np.random.default_rng(0).normal(size=(4, 2000))}))
    heights = [float(t) for t in texts(page, "density")[:-2] if float(t) < 100]
    assert max(heights) in (3, 4)  # the peak is 3.99


def test_pairs_mark_the_divergent_draws(show):
    x = noise(2, 100)
    x.flat[[1, 4, 7]] = [-30, 0, 30]
    page = show(simulated({"x": x, "y": -x}, divergences=3))
    page.select_option("#across", label="x")
    page.select_option("#up", label="y")
    marked = crosses(page)
    assert np.diff(marked[:, 0]) == pytest.approx([np.ptp(marked[:, 0]) / 2] * 2, abs=1)
    assert np.all(np.diff(marked[:, 1]) > 0)
    assert page.locator("#pairs .dot").count() == 197
    page.select_option("#up", label="x")
    assert np.all(np.diff(crosses(page)[:, 1]) < 0)


def test_hostile_text_stays_text(show):
    record = {"model": HOSTILE, "code": HOSTILE, "priors": [HOSTILE], "notes": [HOSTILE]}
    stuck = noise(2, 50, 1) + np.array([0, 9])[:, None, None]  # so the verdict names the label
    page = show(
        simulated({"theta": stuck}, labels=[HOSTILE], versions={HOSTILE: HOSTILE}, **record)
    )
    assert names(page) == [f"theta[{HOSTILE}]"]
    assert page.text_content("h1") == page.text_content("code") == HOSTILE
    assert page.text_content("#model").count(HOSTILE) == 5
    assert HOSTILE in page.text_content("#verdict")
    assert page.locator("img").count() == 0
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 200), (3, 1), (10, 5)])
def test_awkward_draws(show, shape):
    z = noise(*shape)
    gaps = z.copy()
    gaps.flat[:2] = np.nan, np.inf
    arrays = {
        "constant": np.full(shape, 2.5),
        "undefined": np.full(shape, np.nan),
        "gaps": gaps,
        "far": 1e9 + z,
        "tiny": 1e-12 * z,
        "huge": 1e307 * z,
        "heavy": np.exp(40 * z),
        "counts": (1000 * z).astype(int),
        "complex": z + 1j,
    }
    page = show(simulated(arrays))
    seen = {}
    for name in names(page):
        page.select_option("#chosen", label=name)
        page.select_option("#across", label=name)
        seen[name] = page.text_content("#parameter .charts")
        assert not re.search("NaN|Infinity", "".join(texts(page, "parameter")))
    assert "Constant at 2.5" in seen["constant"]
    assert "Every draw of undefined is NaN or infinite" in seen["undefined"]
    assert "2 NaN or infinite draws" in seen["gaps"]
    assert re.search(r"far − 1[.\d]*e\+9", seen["far"])  # noqa: RUF001
    assert re.search(r"\de-1[23]", seen["tiny"])
    assert ("first 8 of 10 chains" in seen["far"]) == (shape[0] == 10)


def test_approximation_has_no_chain_diagnostics(show):
    page = show(simulated({"mu": noise(1, 300)}, algorithm="Pathfinder"))
    assert "APPROXIMATE" in page.inner_text("main")
    assert not re.search("Rhat|n_eff|Trace|Energy|diverge", page.inner_text("main"))
    assert page.locator("svg").count() == 2


def test_fixed_parameters_without_code(show):
    page = show(simulated({"y": noise(2, 1000)}, algorithm=FIXED))
    assert page.text_content("#verdict h2") == "Checks passed"
    assert "no energies" in page.inner_text("#energy")
    assert "without its code" in page.inner_text("code")


def test_five_thousand_scalars_stay_small_and_keep_their_divergences(show, tmp_path):
    page = show(simulated({"theta": noise(4, 1000, 5000), "tau": noise(4, 1000)}, divergences=90))
    assert (tmp_path / "fit.html").stat().st_size < 5e6
    page.fill("#search", "theta[5000]")
    page.click("tbody tr:not(.unmatched) button")
    assert re.search(r"Thinned to \d+ of 4,000 draws", page.inner_text("#trace"))
    assert page.locator("#up option").count() < 50
    page.fill("#find-up", "theta 5000")
    page.select_option("#up", label="theta[5000]")
    assert len(crosses(page)) == 90
    page.select_option("#chosen", label="tau")
    assert "Thinned" not in page.inner_text("#trace")


def test_beyond_the_limit_the_worst_and_every_variable_are_kept(show):
    theta = noise(2, 40, MAX_SCALARS + 499)
    theta[0, :, -1] += 50
    page = show(result := simulated({"theta": theta, "tau": noise(2, 40)}))
    assert "500 scalars of theta are left out" in page.inner_text("#left-out")
    for name in ("tau", f"theta[{MAX_SCALARS + 499}]"):
        page.fill("#search", name)
        assert names(page) == [name]
    table = pd.read_csv(saved(page, "#save-table"), index_col=0)
    np.testing.assert_allclose(table["mean"], result.statistics["mean"], rtol=1e-9)
    assert list(table.index) == list(result.statistics.index)


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path()


def test_a_reader_can_take_a_figure_away_and_find_a_name_without_its_accents(show):
    page = show(simulated({"theta": noise(2, 500, 2)}, labels=["Žďár", "Łódź"]))
    svg = saved(page, "#trace button:text('SVG')").read_text()
    assert all(words in svg for words in ("xmlns", "theta[Žďár]", "chain 2"))
    assert saved(page, "#trace button:text('PNG')").read_bytes().startswith(b"\x89PNG")
    for query, found in (("zdar", "theta[Žďár]"), ("Lodz", "theta[Łódź]")):
        page.fill("#search", query)
        assert names(page) == [found]


def test_nothing_is_lost_in_print_and_names_stay_in_view_on_a_phone(show):
    page = show(simulated({"theta": 1e5 * noise(2, 50, 60)}, code="x" * 300))
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("document.querySelector('.scrolls').scrollLeft = 999")
    assert page.locator("tbody th").first.bounding_box()["x"] > 0
    page.fill("#search", "theta 7")
    page.set_viewport_size({"width": 680, "height": 1000})  # the text of an A4 page
    page.emulate_media(media="print")
    assert page.locator("tbody tr:visible").count() == 60
    assert page.evaluate("document.documentElement.scrollWidth") <= 680


def test_a_funnel_opens_on_its_scale_with_a_log_axis(show):
    tau = np.exp(2 * noise(2, 500))
    tau.flat[[1, 4, 7]] = 1e-4
    page = show(simulated({"mu": noise(2, 500, seed=1), "tau": tau}, divergences=3))
    assert {"tau (log axis)", "mu"} < set(texts(page, "pairs"))
    page.uncheck("#logged")
    assert "tau" in texts(page, "pairs")


@pytest.mark.parametrize("old", [b"", b"\xef\xbb\xbf\n<!-- mine --><HTML>", b"<!DOCTYPE html>"])
def test_replaces_a_page_or_an_empty_file(tmp_path, old):
    (path := tmp_path / "fit.html").write_bytes(old)
    assert b"bayeskit report" in write(simulated({"mu": noise(2, 9)}), path).read_bytes()


def test_replaces_nothing_else(tmp_path):
    result = simulated({"mu": noise(2, 9)})
    (path := tmp_path / "data.html").write_text("y,<html>\n1,2\n")
    (folder := tmp_path / "folder").mkdir()
    for taken in (path, folder):
        with pytest.raises(DataError, match="is not an HTML page"):
            write(result, taken)
    with pytest.raises(DataError, match="Cannot write"):
        write(result, tmp_path / "missing" / "fit.html")
    assert path.read_text() == "y,<html>\n1,2\n"
    assert set(tmp_path.iterdir()) == {path, folder}
