"""What a new user does first, and each hand-off to ArviZ, from an installed bayeskit."""

import os
from pathlib import Path

import bayeskit as bk

os.chdir(Path.home())
assert "site-packages" in bk.__file__

schools = bk.fit("schools", bk.example_data("schools"), seed=1, min_ess=400)
mu = schools.summary().loc["mu"]
assert abs(mu["mean"] - 7.932375) < 5 * mu["se_mean"]
schools.plot_trace_density().savefig("trace.png")
assert str(bk.load(schools.save("fit.nc"))) == str(schools)
assert "theta[8]" in schools.report("fit.html").read_text()
assert schools.estimates("tau", interval="hdi")["lower"].item() < 0.2

Path("own.stan").write_text(
    "data { int N; real y[N]; } parameters { real x; } model { y ~ normal(x, 1); }"
)
own = bk.fit("own.stan", {"y": [2, 3, 4] * 400}, seed=1, rewrite=False)
x = own.derive(twice="2 * x").summary().loc["twice"]
assert abs(x["mean"] - 6) < 5 * x["se_mean"]
assert bk.compare({"loo": own, "folds": own.kfold(2, rewrite=False)})["elpd_diff"].abs().max() < 9
assert own.predict({"N": 2})["new_measurement"].shape == (4000, 2)

data = {"y": list(range(30)), "sigma": [9] * 30}
wide, pooled = (bk.fit("schools", data | {"tau_sd": sd}, seed=1) for sd in (1, 0.1))
assert bk.compare({"a": wide, "b": pooled}).loc["a", "elpd"] == wide.loo().elpd
assert wide.sensitivity().loc["tau", "prior"] > 0.05
assert "normal_rng" in repr(bk.lookup("rnorm"))
print("The main job works.")
