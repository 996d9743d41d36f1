"""The variables that the blocks of a program declare."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from bayeskit.language.expressions import Expression, evaluate
from bayeskit.language.source import Source
from bayeskit.language.tree import Node, sizes_of, statements_of


@dataclass(frozen=True)
class Declaration:
    """One variable. `base` is int, real, complex or tuple; `sizes` go from the outside in.

    `element` is the type less its arrays and bounds, such as "simplex". For integer data, `indexes`
    is the size that its values pick from, and `indexed` each (variable, axis) that it is used on.
    """

    name: str
    type_text: str
    base: str
    sizes: tuple[Expression, ...] = ()
    lower: Expression | None = None
    upper: Expression | None = None
    members: tuple["Declaration", ...] = ()
    element: str = ""
    position: int = 0  # of its name among the tokens
    indexes: str | None = None
    indexed: frozenset[tuple[str, int]] = frozenset()

    def __str__(self) -> str:
        return f"{self.type_text} {self.name}"

    def shape(self, values: Mapping[str, Any]) -> tuple[int | None, ...]:
        """The sizes as numbers, with None for those that only Stan can work out."""
        sizes = (evaluate(size, values) for size in self.sizes)
        return tuple(size if isinstance(size, int) else None for size in sizes)

    @property
    def dims(self) -> tuple[str, ...]:
        """The sizes as text. Variables that share one share its labels."""
        return tuple(size.text for size in self.sizes)


def declarations(source: Source, program: Node, block: str) -> dict[str, Declaration]:
    """The variables of a block, less those that are local to a statement in it."""
    found = {}
    for statement in statements_of(program, block):
        if statement.kind == "declaration":
            kind = _of_type(source, statement.parts[0])
            for variable in statement.parts[1:]:
                name = variable.parts[0]
                found[name.text] = replace(kind, name=name.text, position=name.start)
    return found


def _of_type(source: Source, kind: Node) -> Declaration:
    def expression(node: Node) -> Expression:
        return Expression(source.spell(node.start, node.stop), node)

    text = source.spell(kind.start, kind.stop).replace(",", ", ")
    text = re.sub(r"\](?=[a-z])", "] ", text)
    sizes = tuple(map(expression, sizes_of(kind)))
    element = kind.parts[-1] if kind.kind == "array_type" else kind
    if element.kind == "tuple_type":
        members = tuple(_of_type(source, member) for member in element.parts)
        return Declaration("", text, "tuple", sizes, members=members, element="tuple")
    limits = {own.text: expression(own.parts[0]) for own in element.parts if own.kind == "limit"}
    base = "int" if element.text == "int" else "real"
    if element.text.startswith("complex"):
        base = "complex"
    lower, upper = limits.get("lower"), limits.get("upper")
    return Declaration("", text, base, sizes, lower, upper, element=element.text)
