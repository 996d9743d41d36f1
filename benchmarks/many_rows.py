"""LOO, the predictive check and prediction on large tables, each in a process of its own."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

import bayeskit as bk

_MODELS = {
    "regression": "regression",
    "derived": Path(__file__).parent / "programs" / "plain_regression.stan",
}
_CALLS = {
    "loo": "fit.loo()",
    "plot_predictive": "fit.plot_predictive().canvas.draw()",
    "predict": "fit.predict({'X': fit.data['X']}).summary()",
}
_SCRIPT = """
import sys, time, arviz_stats, matplotlib.pyplot, bayeskit as bk
fit = bk.load(sys.argv[1])
start = time.perf_counter()
{call}
print(time.perf_counter() - start)
"""


def _measured(call: str, file: Path) -> tuple[float, float]:
    """Seconds, and the peak GB of the process and its children together."""
    command = [sys.executable, "-W", "ignore", "-c", _SCRIPT.format(call=call), str(file)]
    process, peak = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL), [0]

    def watch() -> None:
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            try:
                peak.append(
                    sum(own.memory_info().rss for own in (process, *process.children(True)))
                )
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.2)

    threading.Thread(target=watch, daemon=True).start()
    return float(process.communicate()[0]), max(peak) / 1e9


def many_rows(
    sizes: tuple[int, ...] = (10_000, 100_000), models: tuple[str, ...] = (*_MODELS,)
) -> Iterator[pd.DataFrame]:
    """With three predictors and 4,000 draws. The companions are compiled first."""
    rows = {}
    with TemporaryDirectory() as folder:
        for model in models:
            for size in (1100, *sizes):
                random = np.random.default_rng(1)
                X = random.normal(size=(size, 3))
                data = {"X": X, "y": random.normal(X @ [1, 2, 3])}
                file = bk.fit(_MODELS[model], data, seed=1, progress=False).save(
                    Path(folder, "fit.nc")
                )
                found = {
                    (model, size, name): _measured(call, file) for name, call in _CALLS.items()
                }
                rows |= found if size in sizes else {}
    yield pd.DataFrame(rows, ["seconds", "GB"]).T
