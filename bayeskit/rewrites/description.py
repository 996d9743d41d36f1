"""What the sampler must know of a rewritten program. A warm fit imports no other rewrite."""

from typing import NamedTuple

from bayeskit.language.source import Source
from bayeskit.language.tree import Node


class Standardised(NamedTuple):
    """`group_axis` is None unless it is correlated. Else it has one unit, or one for each entry."""

    name: str
    group_axis: int | None
    has_one_unit: bool
    is_centred: bool


class Hierarchy(NamedTuple):
    """`free` and `bounded` are the shared parameters, which effects may follow."""

    effects: tuple[Standardised, ...] = ()
    free: tuple[str, ...] = ()
    bounded: tuple[str, ...] = ()


class Formula(NamedTuple):
    """`value` gives a whole variable of this `size` or, if there is a `counter`, that entry."""

    name: str
    size: str
    counter: str
    value: Node


class Rewrite(NamedTuple):
    """`moved` are the transformed parameters that became generated quantities.

    Those that have `formulas` are not printed at all.
    """

    source: Source
    hierarchy: Hierarchy
    vectorised: int
    glms: int
    moved: tuple[str, ...]
    formulas: tuple[Formula, ...]
