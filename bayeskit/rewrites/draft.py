"""A program while it is being rewritten."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from bayeskit.language import functions
from bayeskit.language.parser import parse
from bayeskit.language.program import Program
from bayeskit.language.source import Source, parse_source
from bayeskit.language.tree import Node, statements_of
from bayeskit.language.types import Types
from bayeskit.language.unparse import lines
from bayeskit.rewrites.statements import COMPOUND, adds_to_density, mapped, names_in, written

PREFIX = "bk_"  # of every name that a rewrite adds
_BLOCKS = (
    *("functions", "data", "transformed data", "parameters"),
    *("transformed parameters", "model", "generated quantities"),
)


class Draft:
    """`blocks` holds each block's statements, with one variable to a declaration.

    A statement's `start` is always a position in the user's program, so that Stan's messages name
    the user's lines. `fixed` are the data and transformed data.
    """

    def __init__(self, program: Program) -> None:
        self._source = program.source
        self._counts: Counter[str] = Counter()
        self.types = Types(program.tree)
        self.blocks = {
            name: mapped(statements_of(program.tree, name), one_each) for name in _BLOCKS
        }
        for name in _BLOCKS[1:-1]:
            for statement in self.blocks[name]:
                self.types.declare(statement)
        self.fixed = self.declared("data") | self.declared("transformed data")

    @property
    def sampled(self) -> list[Node]:
        """The statements that run for each gradient."""
        return [*self.blocks["transformed parameters"], *self.blocks["model"]]

    @property
    def fixed_sizes(self) -> set[str]:
        """The variables that some declaration has as a size."""
        sizes = (size for name in self.types.kinds for size in self.types.sizes(name))
        return {size.text for size in sizes if size.kind == "name"} & self.fixed

    def declared(self, block: str) -> set[str]:
        return written(*(own for own in self.blocks[block] if own.kind == "declaration"))

    def is_fixed(self, node: Node, counters: Collection[str] = ()) -> bool:
        """Whether an expression rests on data alone, or on these loop variables too."""
        return names_in(node) <= self.fixed.union(counters) and not adds_to_density(node)

    def new_name(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{PREFIX}{stem}{self._counts[stem]}"

    def parsed(self, text: str, origin: int, block: str = "model") -> list[Node]:
        """New statements, which stand for the user's statement at the position `origin`."""
        tree = parse(parse_source(f"{block} {{ {text} }}", "a rewrite", folder=None))
        statements = mapped((_placed(own, origin) for own in statements_of(tree, block)), one_each)
        if block != "functions":
            for statement in statements:
                self.types.declare(statement)
        return statements

    def append(self, block: str, text: str, origin: int) -> None:
        self.blocks[block] += self.parsed(text, origin, block)
        self.fixed = self.declared("data") | self.declared("transformed data")

    def finished(self) -> Source:
        """Its code is laid out to be read, and its places are the user's lines."""
        blocks = self.blocks.items()
        sections = [_unnested(Node("section", name, tuple(own))) for name, own in blocks if own]
        texts, origins = zip(*(line for own in sections for line in lines(own)), strict=True)
        source = parse_source("\n".join(texts) + "\n", self._source.name, folder=None)
        places = tuple(self._source.place(origins[place.line - 1]) for place in source.places)
        return replace(source, places=places, files=self._source.files)


def can_rewrite(program: Program) -> bool:
    """Not if it reads the density so far or prints, since a rewrite changes what that gives."""
    calls = {call.text for call in program.tree.find("call")}
    own = {function.parts[1].text for function in program.tree.find("function")}
    known = functions.ELEMENTWISE | functions.DISCRETE | functions.CONTINUOUS
    is_overloading = any(re.sub(r"_l(p[dm]f|c?cdf)$", "", name) in known for name in own)
    is_foreign = any(token.startswith((PREFIX, "complex")) for token in program.source.tokens)
    return not (calls & {"target", "print"} or is_overloading or is_foreign)


def one_each(statement: Node) -> list[Node]:
    """One variable to a declaration, and one density to an increment."""
    match statement:
        case Node("declaration", _, (kind, *variables)):
            return [statement._replace(parts=(kind, variable)) for variable in variables]
        case Node("increment", "target", (Node("operation", signs, terms),)):
            are_densities = all(
                own.kind == "call" and functions.is_density(own.text) for own in terms
            )
            if set(signs.split()) == {"+"} and are_densities:
                return [statement._replace(parts=(term,)) for term in terms]
        case Node("nothing"):
            return []
    return [statement]


def _unnested(node: Node) -> Node:
    """Without the braces that enclose no declaration."""
    if node.kind not in ("section", *COMPOUND):
        return node
    parts: list[Node] = []
    for part in map(_unnested, node.parts):
        is_spare = part.kind == "block" and node.kind in ("block", "section")
        is_spare = is_spare and all(own.kind != "declaration" for own in part.parts)
        parts += part.parts if is_spare else [part]
    return node._replace(parts=tuple(parts))


def _placed(node: Node, origin: int) -> Node:
    return node._replace(parts=tuple(_placed(part, origin) for part in node.parts), start=origin)
