"""Run a worked example: print its tables and write its figures."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import matplotlib

import bayeskit as bk
from bayeskit.bundled.entries import ENTRIES
from bayeskit.errors import suggestion
from bayeskit.examples.outputs import SEED, SIMULATED, STAND_IN, Outputs, deliver, noted, titled
from bayeskit.examples.sources import Given, label_column, read

EXAMPLES = (
    "exponential", "rates", "schools", "rats", "regression", "bayes-theorem", "empirical-bayes",
)  # fmt: skip
_NOTES = {
    "exponential_uniform": STAND_IN,
    **dict.fromkeys(["line", "grouped_rates", "grouped_means"], SIMULATED),
}


def run_model(name: str, given: Given | None) -> Outputs:
    """The table and traces of a bundled model that has no example of its own."""
    note = _NOTES.get(name, "") if given is None else ""
    data = bk.example_data(name) if given is None else bk.Data(given, labels=label_column(given))
    fit = bk.fit(name, data, seed=SEED)
    yield titled("Posterior", note), fit
    yield "trace.png", noted(fit.plot_trace(), note)


def run(name: str, source: str | None) -> Outputs:
    if name not in (known := dict.fromkeys([*EXAMPLES, *ENTRIES])):
        raise bk.OptionError(
            f"There is no example {name!r}.{suggestion(name, known)} "
            f"Choose from {', '.join(known)}."
        )
    given = read(source) if source else None
    if name in EXAMPLES:
        yield from import_module(f"bayeskit.examples.{name.replace('-', '_')}").run(given)
    else:
        yield from run_model(name, given)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m bayeskit.examples", description=__doc__)
    parser.add_argument("name", help=f"{', '.join(EXAMPLES)}, or a bundled model")
    parser.add_argument("--data", metavar="FILE", help="your own data: a path or a URL")
    parser.add_argument("--out", metavar="FOLDER", default="build", help="default: build")
    options = parser.parse_args(arguments)
    matplotlib.use("agg")
    try:
        with warnings.catch_warnings(action="always", category=bk.SamplingWarning):
            warnings.showwarning = lambda text, *_, **__: print(f"Warning: {text}", file=sys.stderr)
            for name, output in run(options.name, options.data):
                deliver(name, output, Path(options.out, options.name).expanduser())
    except (bk.BayeskitError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
