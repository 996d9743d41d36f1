"""The printed account of checked data: where each variable came from, and how it was coded."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayeskit.data.axes import Axes
from bayeskit.data.gather import Input, Inputs
from bayeskit.data.predictors import levels_key
from bayeskit.errors import listing
from bayeskit.language.program import CHECKS_SWITCH, PRIOR_SWITCH, Program

_UNUSED = "Not used"
_SHOWN = 6


def describe(
    program: Program,
    inputs: Inputs,
    axes: Axes,
    derived: Mapping[str, str],
    made_from: Mapping[str, str],
) -> dict[str, list[str]]:
    """Some phrases for each variable. `derived` has the source of what was inferred or copied."""
    notes = {}
    for name in program.data:
        if name in derived:
            notes[name] = [f"from {derived[name]}"]
        elif name in made_from:
            notes[name] = [f"from {made_from[name]!r}"]
        elif name in inputs.given:
            notes[name] = [_source(inputs.given[name]), *_coding(name, inputs, axes)]
        elif name not in (PRIOR_SWITCH, CHECKS_SWITCH):
            notes[name] = ["by default"]
        if axis := axes.settled.get(name):
            notes[name].append(f"labelled {_first(axis.keys)} ({axis.order})")
    if unused := [name for name in inputs.unused if name not in made_from.values()]:
        notes[_UNUSED] = [listing(unused, 20)]
    return notes


def _source(given: Input) -> str:
    if not given.columns:
        return "as given"
    if isinstance(given.columns, str):
        text = f"from the column {given.columns!r} of {given.table}"
    else:
        text = f"from the columns {listing(given.headers, 20)} of {given.table}"
    if given.grid:
        text += f", by {' and '.join(repr(keys.column) for keys in given.grid.axes)}"
    return text


def _coding(name: str, inputs: Inputs, axes: Axes) -> list[str]:
    phrases = []
    if axis := axes.picked_by(name):
        pairs = [f"{label} = {code}" for code, label in enumerate(axis.keys[: _SHOWN + 1], 1)]
        phrases.append(f"coded {_first(pairs)}")
    prefix = levels_key(name, "")
    for key, levels in inputs.levels.items():
        if key.startswith(prefix):
            phrases.append(f"the reference level of {key.removeprefix(prefix)} is {levels[0]}")
    return phrases


def _first(labels: Any) -> str:
    return ", ".join(labels[:_SHOWN]) + (", ..." if len(labels) > _SHOWN else "")


def account(values: Mapping[str, Any], notes: Mapping[str, list[str]]) -> str:
    """A line for each variable that is not empty."""
    lines = []
    for name, phrases in (notes or {name: [] for name in values}).items():
        if name == _UNUSED:
            lines.append(f"{_UNUSED}: {phrases[0]}")
        elif 0 not in (shape := _shape(values[name])):
            extent = f"{' x '.join(map(str, shape))} values" if shape else f"{values[name]:.7g}"
            lines.append(f"{name}: {', '.join([extent, '; '.join(phrases)]).removesuffix(', ')}")
    return "\n".join(lines)


def _shape(value: Any) -> tuple[int, ...]:
    return value.shape if isinstance(value, np.ndarray) else (len(value),)
