import numpy as np
import pytest
from support import PROGRAMS, assert_mean

import bayeskit as bk
from bayeskit.cmdstan.json_input import to_json
from bayeskit.toolchain.discovery import Toolchain

GRID = np.arange(1, 7).reshape(2, 3)
CORNERS = np.arange(8).reshape(2, 2, 2) * (1 + 0.5j) + 1j
BLOCKS = np.arange(12).reshape(2, 2, 3) * (1e-30 - 1e30j)
DATA = {
    "chain": 2,
    "sample": 3,
    "grid": [[(n / 3, [10 * n, -n]) for n in row] for row in GRID],
    "deep": [
        ([[(z, []) for z in row] for row in corners], block)
        for corners, block in zip(CORNERS, BLOCKS, strict=True)
    ],
    "none": [],
    "one": [(1, 2)],
    "turns": [1 + 2j, 3 + 4j],
    "x": [[1, -np.inf], [3, 4]],
    "x__0": [[5, 6], [7, 8]],
}
INITS = {
    "p": [[(n, [], [10 + n, 20 + n]) for n in row] for row in GRID],
    "q": (0, [(1 + 2j, [3 + 4j, 5 + 6j]), (7 + 8j, [9 + 10j, 11 + 12j])]),
}


@pytest.fixture(scope="module")
def fit():
    return bk.fit(PROGRAMS / "tuples.stan", DATA, inits=INITS, seed=1, min_ess=400)


def test_each_entry_of_the_data_is_in_its_place(fit):
    for name, expected in {
        "grid_copy.1": GRID / 3,
        "grid_copy.2": np.stack([10 * GRID, -GRID], axis=-1),
        "deep_copy.1.1": CORNERS,
        "deep_copy.2": BLOCKS,
        "turns_copy": DATA["turns"],
        "x_copy": DATA["x"],
    }.items():
        np.testing.assert_array_equal(fit[name][0], expected, name)


def test_each_entry_stays_in_the_mode_where_it_began_through_the_pilot(fit):
    assert "pilot" in fit.record.notes[0]
    for name, expected in {
        "p.1": GRID,
        "p.3": np.stack([10 + GRID, 20 + GRID], axis=-1),
        "q.2.1": [1 + 2j, 7 + 8j],
        "q.2.2": [[3 + 4j, 5 + 6j], [9 + 10j, 11 + 12j]],
    }.items():
        assert np.all(fit[name].round() == expected), name
    assert_mean(fit.draws("q.1"), 0)


def test_tuples_and_colliding_names_come_back_from_a_file(fit, tmp_path):
    back = bk.load(fit.save(tmp_path / "fit.nc"))
    assert list(back) == list(fit)
    for name in fit:
        np.testing.assert_array_equal(back[name], fit[name], name)
    for name, value in fit.data.items():
        assert to_json({name: back.data[name]}) == to_json({name: value})
    assert back.data["deep"][1]["1"][1][0]["1"] == CORNERS[1, 1, 0]
    posterior = back.to_arviz().posterior
    assert [posterior[name].mean() for name in ("draw__", "draw_", "chain_")] == [1, 2, 3]
    assert posterior["by_chain"].dims == ("chain", "draw", "chain__")
    assert posterior["by_sample"].dims[2:] == ("sample_", "by_sample_dim_1")


def test_generated_quantities_run_again_on_each_entry_in_its_place(fit):
    kept = bk.fit(fit.model, DATA, inits=INITS, parameters=["p", "q"], seed=1, min_ess=400)
    np.testing.assert_allclose(kept["log_lik"], kept["p.3[2,1,2]"] + kept["q.2.2[2,1].imag"])


def test_a_cmdstan_that_may_read_tuples_otherwise_is_refused(fit, monkeypatch):
    monkeypatch.setattr(Toolchain, "version", "2.99.0")
    with pytest.raises(bk.ModelError, match="grid, deep, p, q, and bayeskit cannot tell"):
        bk.fit(fit.model, DATA)


def test_inits_that_cmdstan_cannot_complete_are_refused():
    with pytest.raises(bk.DataError, match="leave out q"):
        bk.fit(PROGRAMS / "tuples.stan", DATA, inits={"p": INITS["p"]})
