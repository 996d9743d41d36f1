"""The look that all figures share."""

from io import BytesIO
from typing import Any, cast

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PURPLE, SKY, RED, YELLOW, GREY = COLORS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#666666",
)  # fmt: skip


class _ShownOnce(Figure):
    """A notebook would show a returned figure twice: as the result and as an open figure."""

    def _ipython_display_(self) -> None:
        from IPython.display import publish_display_data

        image = BytesIO()
        self.savefig(image, format="png")
        pyplot.close(self)
        cast(Any, publish_display_data)({"image/png": image.getvalue(), "text/plain": repr(self)})


def panels(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (6.4, 4.0), **options: Any
) -> tuple[Figure, list[Axes]]:
    """Open a figure of `size` inches and return it with its axes, row by row."""
    figure, grid = pyplot.subplots(
        rows, columns, figsize=size, layout="constrained", FigureClass=_ShownOnce, **options
    )
    axes: list[Axes] = list(np.ravel(grid))
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_prop_cycle(color=COLORS)
    return figure, axes


def literal(label: object) -> str:
    """Keep a user's label as text: matplotlib reads what stands between dollar signs as maths."""
    return str(label).replace("$", r"\$")
