"""What an example yields, and how the console and the notebooks show it."""

import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import pyplot
from matplotlib.figure import Figure

from bayeskit.display.figures import GREY

Outputs = Iterator[tuple[str, Any]]

SEED = 1
SIMULATED = "Simulated data"
STAND_IN = "Stand-in data with the published count and mean"


def noted(figure: Figure, note: str) -> Figure:
    """Say on the figure itself that its data are not real, since figures travel alone."""
    if note:
        text = ". ".join(filter(None, [figure.get_suptitle(), note]))
        figure.suptitle(text, x=0.99, ha="right", fontsize="small", color=GREY)
    return figure


def titled(heading: str, note: str) -> str:
    return f"{heading} ({note.lower()})" if note else heading


def deliver(name: str, output: Any, folder: Path) -> None:
    """Save the output if `name` is a file's; else print it under that heading."""
    path = folder / name
    if name.endswith((".png", ".gif", ".csv")):
        folder.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".png":
            output.savefig(path, dpi=200)
        elif path.suffix == ".gif":
            output.save(path, writer="pillow")
        else:
            output.to_csv(path, index=False)
        pyplot.close("all")
        print(f"Wrote {path}")
        return
    if isinstance(output, pd.DataFrame | pd.Series):
        output = output.to_string(float_format="{:.5g}".format, max_rows=60)
    print(f"\n== {name} ==\n{output}\n")


def show_source(*steps: Callable[..., Any]) -> None:
    """Show the code of some steps in a notebook."""
    from IPython import display

    code = "\n\n".join(map(inspect.getsource, steps))
    show: Any = display.display
    show({"text/markdown": f"```python\n{code}```", "text/plain": code}, raw=True)
