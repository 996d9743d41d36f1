"""Find a program's group effects, however they are written.

An effect is a parameter whose every entry gets one location-scale prior: `location + scale * r`,
with `r` standard. In a non-centred program the parameter is `r` itself.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from bayeskit.language.tree import EMPTY, Node
from bayeskit.language.types import MATRIX, SCALAR
from bayeskit.language.unparse import code, operand
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.multipliers import Multiplier, multiplier_of
from bayeskit.rewrites.statements import (
    DensityStatement,
    adds_to_density,
    as_density,
    in_place_of,
    leaves,
    names_in,
    set_in,
)

_UNIVARIATE = ("normal", "std_normal", "student_t", "lognormal")
# The Cholesky factor of the covariance, from a family's last argument.
_FACTORS = {
    "multi_normal": "cholesky_decompose({})",
    "multi_normal_cholesky": "{}",
    "multi_normal_prec": "cholesky_decompose(inverse_spd({}))",
}
_PLAIN_TYPES = ("real", "vector", "row_vector", "matrix")


class Effect(NamedTuple):
    """`prior` is its statement, inside `loops`.

    `counters` has, for each size, the loop variable that runs over it, or "" if the statement takes
    it whole. `location`, `scale` and `degrees` are EMPTY where they are 0, 1 and infinite.

    The entries of one group are correlated if there is a `factor`: the text of a square matrix
    that multiplies them. `group_axis` then says which size counts the groups.
    """

    name: str
    prior: Node
    loops: tuple[Node, ...]
    counters: tuple[str, ...]
    location: Node
    scale: Node
    degrees: Node = EMPTY
    is_logged: bool = False
    is_centred: bool = False  # whether Stan samples the entries themselves, and not r
    factor: str = ""
    group_axis: int = 0
    multiplier: Multiplier | None = None  # what a non-centred program later scales r by

    @property
    def anchor(self) -> Node:
        return (*self.loops, self.prior)[0]


def find_effects(draft: Draft) -> list[Effect]:
    """In an order in which each location rests only on earlier effects."""
    in_declarations = names_in(*(own.parts[0] for own in draft.blocks["parameters"]))
    effects: dict[str, Effect] = {}
    for effect in _candidates(draft):
        if effect.name not in in_declarations and _is_worthwhile(effect, draft):
            effects.setdefault(effect.name, effect)
    scale_inputs = set().union(*(inputs_of_scale(own, draft) for own in effects.values()))
    effects = {name: own for name, own in effects.items() if name not in scale_inputs}
    while True:
        graph = {
            name: sorted(rests_on(draft, own.prior, own.location, own.degrees) & effects.keys())
            for name, own in effects.items()
        }
        try:
            return [effects[name] for name in TopologicalSorter(graph).static_order()]
        except CycleError as error:  # as in a random walk
            del effects[error.args[1][0]]


def inputs_of_scale(effect: Effect, draft: Draft) -> set[str]:
    if effect.multiplier:
        return rests_on(draft, effect.multiplier.anchor, *effect.multiplier.nodes)
    return rests_on(draft, effect.prior, effect.scale)


def rests_on(draft: Draft, statement: Node, *nodes: Node) -> set[str]:
    """The variables behind some expressions of a statement."""
    return names_in(*_behind(draft, statement, *nodes))


def _behind(draft: Draft, statement: Node, *nodes: Node) -> list[Node]:
    reading = Node("assignment", "=", (Node("name", "#"), Node("array", "", nodes)))
    return in_place_of(statement, [reading], draft.sampled)


def _candidates(draft: Draft) -> Iterator[Effect]:
    parameters = draft.declared("parameters")
    for outermost in draft.sampled:
        has_jump = any(outermost.find("jump"))
        draft.types.declare(outermost)
        for statement, loops in leaves(outermost):
            density = as_density(statement)
            if not density or density.is_tail or has_jump:
                continue
            name, indices = _variate(density.arguments[0])
            if name not in parameters:
                continue
            counters = _counters(draft, name, indices, loops)
            if counters is not None:
                bare = Effect(name, statement, loops, counters, EMPTY, EMPTY)
                if effect := _with_prior(bare, density, draft):
                    yield effect


def _variate(node: Node) -> tuple[str, list[Node]]:
    """The variable and the indices of `b`, `b[j]`, `b[j][k]`, `to_vector(b)` and the like."""
    if node.kind == "transpose" or node.text in ("to_vector", "to_row_vector", "to_array_1d"):
        return _variate(node.parts[0]) if len(node.parts) == 1 else ("", [])
    if node.kind != "index":
        return (node.text if node.kind == "name" else ""), []
    container, *indices = node.parts
    name, earlier = _variate(container) if container.kind in ("name", "index") else ("", [])
    return (name if all(earlier) else ""), [*earlier, *indices]


def _counters(
    draft: Draft, name: str, indices: list[Node], loops: tuple[Node, ...]
) -> tuple[str, ...] | None:
    """None unless the loops and the indices together take each entry once."""
    kind, sizes = draft.types.kinds[name], draft.types.sizes(name)
    element = kind.parts[-1] if kind.kind == "array_type" else kind
    if element.text not in _PLAIN_TYPES or not 1 <= len(sizes) <= 2 or len(indices) > len(sizes):
        return None
    ranges = {loop.parts[0].text: code(loop.parts[1]) for loop in loops if loop.kind == "for"}
    counters = []
    for index, size in zip([*indices, EMPTY, EMPTY], sizes, strict=False):
        whole = f"1 : {code(size)}"
        if index.kind == "name" and ranges.get(index.text) == whole:
            counters.append(index.text)
        elif code(index) in ("", ":", whole):
            counters.append("")
        else:
            return None
    is_each_once = len(ranges) == len(loops) and sorted(filter(None, counters)) == sorted(ranges)
    return tuple(counters) if is_each_once else None


def _with_prior(effect: Effect, density: DensityStatement, draft: Draft) -> Effect | None:
    family, (variate, *arguments) = density.family, density.arguments
    limits = {own.text: code(own.parts[0]) for own in draft.types.kinds[effect.name].find("limit")}
    if family not in (*_UNIVARIATE, *_FACTORS) or _has_side_effect(effect, draft):
        return None
    degrees = arguments.pop(0) if family == "student_t" else EMPTY
    location, scale = arguments or (EMPTY, EMPTY)
    if degrees and (draft.types.of(degrees) != SCALAR or varies(effect, degrees)):
        return None
    is_declared_so = limits == {"offset": code(location), "multiplier": code(scale)}
    is_declared_so |= limits == {"multiplier": code(scale)} and _equals(location, 0)
    if (limits != {"lower": "0"}) if family == "lognormal" else (limits and not is_declared_so):
        return None
    effect = effect._replace(
        location=EMPTY if _equals(location, 0) else location,
        scale=EMPTY if _equals(scale, 1) else scale,
        degrees=degrees,
        is_logged=family == "lognormal",
    )
    effect = effect._replace(
        is_centred=bool(effect.location or effect.scale) and not is_declared_so
    )
    if family in _FACTORS:
        return _correlated(effect, variate, _FACTORS[family].format(code(scale)), draft)
    return _independent(effect, draft)


def _correlated(effect: Effect, variate: Node, factor: str, draft: Draft) -> Effect | None:
    location = draft.types.of(effect.location)
    is_whole = not any(effect.counters) and variate.kind == "name"
    if len(effect.counters) != 2 or varies(effect, effect.scale) or not location:
        return None
    if not is_whole and (sum(map(bool, effect.counters)) != 1 or location.dims):
        return None
    return effect._replace(factor=factor, group_axis=int(bool(effect.counters[1])))


def _independent(effect: Effect, draft: Draft) -> Effect | None:
    whole_axes = effect.counters.count("")
    kinds = [draft.types.of(own) for own in (effect.location, effect.scale) if own]
    if any(not kind or kind.rank > (whole_axes == 1) for kind in kinds):
        return None
    has_vector_scale = bool(effect.scale) and draft.types.of(effect.scale) != SCALAR
    if len(effect.counters) == 2 and has_vector_scale and not varies(effect, effect.scale):
        if effect.degrees or effect.is_logged:
            return effect
        factor = f"diag_matrix(to_vector({operand(effect.scale)}))"
        return effect._replace(factor=factor, group_axis=int(bool(effect.counters[1])))
    if effect.location or effect.scale or effect.is_logged:
        return effect
    multiplier = multiplier_of(effect.name, effect.prior, draft)
    if not multiplier or multiplier.type != MATRIX:
        return effect._replace(multiplier=multiplier)
    if effect.degrees:
        return effect
    return effect._replace(
        multiplier=multiplier, factor=multiplier.text, group_axis=multiplier.group_axis
    )


def varies(effect: Effect, node: Node) -> bool:
    """Whether an argument of the prior can differ between the passes of its loops."""
    return bool(effect.loops) and not names_in(node).isdisjoint(set_in(effect.loops[0]))


def _has_side_effect(effect: Effect, draft: Draft) -> bool:
    """Whether to work out its arguments a second time would add to the density."""
    return adds_to_density(*_behind(draft, effect.prior, effect.prior))


def _is_worthwhile(effect: Effect, draft: Draft) -> bool:
    """Whether its prior rests on parameters, or else data pick from it as from groups."""
    inputs = rests_on(draft, effect.prior, effect.location, effect.scale)
    if effect.multiplier or inputs & draft.declared("parameters"):
        return True
    for statement in draft.sampled:
        for picking in statement.find("index"):
            container, *indices = picking.parts
            pickers = (own.parts[0] if own.kind == "index" else own for own in indices)
            is_picked = any(o.text in draft.fixed and draft.types.of(o) != SCALAR for o in pickers)
            if container.text == effect.name and is_picked:
                return True
    return False


def _equals(node: Node, number: int) -> bool:
    return not node or (node.kind in ("int", "real") and float(node.text) == number)
