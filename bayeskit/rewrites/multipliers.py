"""The scale that a non-centred program gives a standard variable: `tau` in `mu + tau * z`.

It only guides the sampler, so a wrong guess costs time and nothing else. Factors that are data are
left out, as the pilot measures them.
"""

from collections.abc import Iterator
from typing import NamedTuple

from bayeskit.language.tree import Node
from bayeskit.language.types import MATRIX, SCALAR, VECTOR, Type
from bayeskit.language.unparse import operand
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import (
    Signed,
    factors_of,
    is_product,
    leaves,
    names_in,
    set_in,
)


class Multiplier(NamedTuple):
    """A scalar, a vector with an entry for each of z, or a matrix for each group's entries.

    `text` is made of `nodes`, which have their values just before the statement `anchor`.
    """

    text: str
    type: Type
    nodes: tuple[Node, ...]
    anchor: Node
    group_axis: int = 0


def multiplier_of(name: str, prior: Node, draft: Draft) -> Multiplier | None:
    """None unless every use of the variable has the same one."""
    found = []
    for outermost in draft.sampled:
        for statement, around in leaves(outermost):
            varying = set_in(around[0]) if around else set()
            anchor = (*around, statement)[0]
            for factors, position in _uses(statement, name, draft) if statement != prior else ():
                found.append(_multiplier(factors, position, varying, anchor, draft))
    texts = {own and own.text for own in found}
    return found[0] if len(texts) == 1 else None


def _uses(node: Node, name: str, draft: Draft) -> Iterator[tuple[list[Signed], int]]:
    """For each use: the factors of the product that it stands in, and its place among them."""
    if node.kind == "call" and node.text == "diag_pre_multiply" and name in names_in(node.parts[1]):
        node = Node("operation", ".*", node.parts)
    factors = factors_of(node, draft.is_fixed) if is_product(node) else [(False, node)]
    for position, (_, factor) in enumerate(factors):
        if _variable_of(factor) == name:
            yield factors, position
        elif name in names_in(factor):
            for part in factor.parts:
                yield from _uses(part, name, draft)


def _variable_of(node: Node) -> str:
    while node.kind == "index" or (node.kind == "call" and node.text == "to_vector"):
        node = node.parts[0]
    return node.text if node.kind == "name" else ""


def _multiplier(
    factors: list[Signed], position: int, varying: set[str], anchor: Node, draft: Draft
) -> Multiplier | None:
    use = factors[position][1]
    variable = draft.types.of(Node("name", _variable_of(use)))
    others = [
        (place, divides, factor, draft.types.of(factor))
        for place, (divides, factor) in enumerate(factors)
        if place != position and not draft.is_fixed(factor) and not names_in(factor) & varying
    ]
    if variable and variable.rank == 2 and any(kind == MATRIX for *_, kind in others):
        return _of_groups(use, position, others, anchor, draft)
    text, kind, nodes = "1.0", SCALAR, []
    for _, divides, factor, own in others:
        if own == SCALAR or (own == variable == VECTOR and use.kind == "name"):
            dot = "." if own == VECTOR and (kind == VECTOR or divides) else ""
            text += f" {dot}{'/' if divides else '*'} {operand(factor)}"
            kind = VECTOR if own == VECTOR else kind
            nodes.append(factor)
    return Multiplier(text.removeprefix("1.0 * "), kind, tuple(nodes), anchor) if nodes else None


def _of_groups(
    use: Node,
    position: int,
    others: list[tuple[int, bool, Node, Type | None]],
    anchor: Node,
    draft: Draft,
) -> Multiplier | None:
    """As in `diag_pre_multiply(tau, L) * z`, `tau .* (L * z[j])` and `z * U`."""
    sides = {place < position for place, *_ in others}
    if len(sides) > 1 or any(divides or not kind for _, divides, _, kind in others):
        return None
    nodes = tuple(factor for _, _, factor, _ in others)
    text = " * ".join(
        f"diag_matrix({operand(factor)})" if kind == VECTOR else operand(factor)
        for _, _, factor, kind in others
    )
    is_left = sides == {True}
    if use.kind == "index":  # one group, picked along the first size unless that is taken whole
        axis = int(not use.parts[1])
    elif draft.types.of(use) == MATRIX:
        axis = int(is_left)
    else:
        return None
    return Multiplier(text if is_left else f"({text})'", MATRIX, nodes, anchor, axis)
