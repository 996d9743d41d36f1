import os
import secrets
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import PROGRAMS, assert_mean, python

import bayeskit as bk
from bayeskit.cmdstan.methods import log_density
from bayeskit.cmdstan.session import open_session
from bayeskit.progress import Progress
from bayeskit.toolchain import build
from bayeskit.toolchain.discovery import Toolchain, find_toolchain


@pytest.mark.slow
def test_eight_processes_build_a_new_model_once_and_write_nothing_beside_it(tmp_path):
    folder, mean = tmp_path / "my $(models); 'é\" #1, x", secrets.randbelow(10**6) / 10**5
    folder.mkdir()
    (folder / "a b.stan").write_text("parameters { real mu; }\nmodel {\n#include prior.stan\n}")
    (folder / "prior.stan").write_text(f"mu ~ normal({mean}, 0.01); // ±")
    folder.chmod(0o555)
    code = "import sys, bayeskit as bk; print(bk.fit(sys.argv[1])['mu'].mean())"
    env = os.environ | {"LC_ALL": "C", "TMPDIR": str(scratch := tmp_path / "t m,p $é")}
    scratch.mkdir()
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: python(code, folder / "a b.stan", env=env), range(8)))
    assert sum(run.stderr.count("Compiling a b") for run in runs) == 1, runs[0].stderr
    assert [float(run.stdout) for run in runs] == pytest.approx([mean] * 8, abs=0.002)
    assert len(list(folder.iterdir())) == 2
    assert not list(scratch.iterdir())


def test_an_edited_comment_reuses_the_build_and_moves_the_line_numbers(tmp_path, types, capsys):
    (tmp_path / "moved.stan").write_text("// one\n// two\n" + (PROGRAMS / "types.stan").read_text())
    with pytest.raises(bk.DataError, match=r"fault is one \(in .*moved.stan, line 10\)"):
        bk.fit(tmp_path / "moved.stan", {"fault": 1})
    assert "Compiling" not in capsys.readouterr().err


def test_a_syntax_error_names_the_included_file(tmp_path):
    (tmp_path / "m.stan").write_text("parameters { real mu; }\nmodel {\n#include part.stan\n}")
    (tmp_path / "part.stan").write_text("// a comment\nmu ~ normal(0, sigma);")
    with pytest.raises(
        bk.ModelError, match=r"part.stan, line 2:\n    mu ~ normal\(0, sigma\);\n.*sigma"
    ):
        bk.fit(tmp_path / "m.stan")


@pytest.mark.slow
def test_optimisations_change_no_density_or_gradient_and_are_dropped_if_they_fail(monkeypatch):
    model = bk.Model(PROGRAMS / "optimisable.stan")
    points = np.random.default_rng(1).normal(size=(200, 4))

    def evaluate():
        with open_session(model.program, {}, 1, Progress(False)) as session:
            return session.executable, log_density(session, ["b.1", "b.2", "b.3", "a"], points)

    optimised, fast = evaluate()
    monkeypatch.setattr(build, "_optimised", lambda recipe: [*recipe.compile, "-fno-such-option"])
    model = bk.Model(
        code=model.code.replace("\nmodel {", "\nmodel { ;")
    )  # so that it is built anew
    plain, slow = evaluate()
    assert optimised.read_bytes() != plain.read_bytes()
    np.testing.assert_allclose(fast, slow, rtol=1e-11, atol=1e-11)


@pytest.mark.slow
def test_threads_within_a_chain():
    y = np.random.default_rng(1).normal(3, 1, 500)
    fit = bk.fit(PROGRAMS / "threaded.stan", {"y": y}, threads_per_chain=2, min_ess=400)
    assert_mean(fit.draws("mu"), y.mean())
    model = fit.model
    with open_session(model.program, fit.data, 1, Progress(False), 2) as session:
        assert "STAN_THREADS=true" in session.scratch.run([session.executable, "info"]).output


def test_a_program_means_what_it_says_whatever_flags_the_user_has_set(monkeypatch, capsys):
    """make reads STANCFLAGS and CXXFLAGS alike from make/local and from the environment."""
    toolchain = find_toolchain(Progress(False))
    flags = {
        "STANCFLAGS": "--O1 --Oexperimental",
        "CXXFLAGS": "-Ofast -ffast-math",
        "CPPFLAGS": "-DSTAN_NO_RANGE_CHECKS",
    }
    identity = toolchain.identity()  # unchanged, so that the precompiled header is reused
    monkeypatch.setattr(Toolchain, "environment", toolchain.environment | flags)
    monkeypatch.setattr(Toolchain, "identity", lambda _: identity)
    code = (PROGRAMS / "misoptimised.stan").read_text().replace("12345", str(secrets.randbits(30)))
    y = [5, 5, 5, 5, np.nan, np.nan]
    fit = bk.fit(bk.Model(code=code), bk.Data({"y": y}, allow_nan="y"), seed=1, min_ess=400)
    said = capsys.readouterr().err.partition("Ignoring")[2]
    for flag in ("--O1", "--Oexperimental", "-Ofast", "-ffast-math", "-DSTAN_NO_RANGE_CHECKS"):
        assert flag in said
    assert_mean(fit.draws("mu"), 5)
    assert set(fit["root"]) == {8}
    assert fit["censored"].min() == 0
    assert_mean(fit.draws("censored"), 1 / np.sqrt(2 * np.pi))
    np.testing.assert_allclose(fit["product"][0], [[1, 2], [3, 4]] @ np.log([[2, 3], [4, 5]]))
