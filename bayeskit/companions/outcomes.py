"""Which entry of which data a density's first argument stands for.

Each variable that an outcome passes through gets a shadow of the same shape, which holds the number
of the outcome's entry. Any index, slice or conversion then works on the shadow as on the variable.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bayeskit.companions.description import FITTED, PREFIX
from bayeskit.companions.editing import Sources, assignment_in, name_of, replaced, summands
from bayeskit.companions.entries import each_entry
from bayeskit.language import functions
from bayeskit.language.flow import assigned
from bayeskit.language.tree import EMPTY, Node
from bayeskit.language.types import SCALAR
from bayeskit.language.unparse import code
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import factors_of, is_product, mapped, unconstrained

SHADOW = f"{PREFIX}cell_"
_MOVING = functions.CONVERSIONS | functions.SELECTIONS
_ONE_TO_ONE = frozenset(
    """log log10 log2 log1p log1m logit sqrt cbrt exp expm1 inv inv_sqrt inv_Phi asin asinh
    atanh""".split()
)


class Carried(NamedTuple):
    """`cells` is the same expression on the shadows.

    It `is_transformed` by a function of data, `is_shifted` by parameters, as a residual is, and
    `is_partial` if some entries are parameters.
    """

    outcome: str
    cells: Node
    is_transformed: bool = False
    is_shifted: bool = False
    is_partial: bool = False


class Outcomes:
    def __init__(self, draft: Draft, sources: Sources) -> None:
        self._draft, self._sources = draft, sources
        self._parameters, self._data = draft.declared("parameters"), draft.declared("data")
        self._known: dict[str, Carried | None] = {}

    def has_parameters(self, *nodes: Node) -> bool:
        return bool(self._sources.rests_on(*nodes) & self._parameters)

    def is_container(self, name: str) -> bool:
        return name in self._draft.types.kinds and bool(self._draft.types.sizes(name))

    def carried_by(self, node: Node) -> Carried | None:
        """None unless each entry of the expression stands for one entry of one variable."""
        if node.kind == "name":
            return self._of_variable(node.text)
        if node.kind in ("index", "transpose") or (node.kind == "call" and node.text in _MOVING):
            found = self.carried_by(node.parts[0])
            cells = found and node._replace(parts=(found.cells, *node.parts[1:]))
            return found._replace(cells=cells) if found and cells else None
        if node.kind == "choice" or node.text == "append_row":
            return self._of_either(node)
        if node.kind == "operation" and node.text[0] in "+-":
            return self._of_sum(node)
        if self.has_parameters(node):
            return None
        if is_product(node):
            factors = factors_of(node, lambda _: False)
            is_scaled = all(self._draft.types.of(own) == SCALAR for _, own in factors[1:])
            if is_scaled or "." in node.text or self._draft.types.of(node.parts[0]) == SCALAR:
                return self._of_one_among(factors)
        if (node.kind == "unary" and node.text == "-") or node.text in _ONE_TO_ONE:
            return self._of_one_among([(False, node.parts[0])])
        return None

    def _of_variable(self, name: str) -> Carried | None:
        if name.startswith(FITTED) or name in self._parameters:
            return None
        if name not in self._known:
            self._known[name] = None  # while it is worked out, in case it rests on itself
            self._known[name] = self._of_assignments(name)
        return self._known[name]

    def _of_assignments(self, name: str) -> Carried | None:
        own = Carried(name, Node("name", SHADOW + name))
        settings = self._sources.assignments[name]
        found = [self.carried_by(value) if how == "=" else None for _, how, value in settings]
        carried = [one for one in found if one and self._fits(one, name)]
        # Such as rep_vector(0, N) before the entries are set.
        others = [
            value
            for (*_, value), one in zip(settings, found, strict=True)
            if one not in carried and self._sources.names_behind(value) - self._draft.fixed_sizes
        ]
        is_fixed = name in self._draft.fixed
        is_mixed = any(not self.has_parameters(value) for value in others)
        is_updated = any(how != "=" for _, how, _ in settings)
        if len({one.outcome for one in carried}) != 1 or is_mixed or is_updated:
            return own if is_fixed else None
        return Carried(
            carried[0].outcome,
            own.cells,
            any(one.is_transformed for one in carried),
            any(one.is_shifted for one in carried),
            bool(others) or any(one.is_partial for one in carried),
        )

    def _fits(self, found: Carried, name: str) -> bool:
        """A function of whole numbers has no Jacobian, and so is an outcome of its own."""
        is_whole = self._draft.types.bases.is_integer(Node("name", found.outcome))
        is_spread = self.is_container(name) and not self.is_container(found.outcome)
        return not is_spread and not (found.is_transformed and is_whole)

    def _of_either(self, node: Node) -> Carried | None:
        kept, (first, second) = node.parts[:-2], node.parts[-2:]
        found = [self.carried_by(first), self.carried_by(second)]
        carried = [own for own in found if own]
        if len({own.outcome for own in carried}) != 1:
            return None
        pairs = zip(found, (first, second), strict=True)
        cells = [own.cells if own else _no_cells(part) for own, part in pairs]
        is_partial = len(carried) == 1 or any(own.is_partial for own in carried)
        return carried[0]._replace(
            cells=node._replace(parts=(*kept, *cells)), is_partial=is_partial
        )

    def _of_sum(self, node: Node) -> Carried | None:
        terms = summands(node)
        if not self.has_parameters(node):
            return self._of_one_among(terms)
        for is_negative, term in terms:
            found = self.carried_by(term)
            if found and not is_negative and self.is_container(found.outcome):
                return found._replace(is_shifted=True)
        return None

    def _of_one_among(self, parts: list[tuple[bool, Node]]) -> Carried | None:
        """The one part that has rows, apart from other data that are subtracted or that divide."""
        found = [(is_inverse, own) for is_inverse, part in parts if (own := self.carried_by(part))]
        found = [pair for pair in found if self.is_container(pair[1].outcome)] or found
        if not found or not all(is_inverse for is_inverse, _ in found[1:]):
            return None
        first = found[0][1]
        if any(own.outcome == first.outcome for _, own in found[1:]):  # a difference of its rows
            return None
        return first._replace(is_transformed=True)

    # Shadows

    def shadowed(self, statements: Sequence[Node], outcomes: Iterable[str]) -> list[Node]:
        """The statements, each followed by the same for the shadows."""
        wanted = set(outcomes)

        def with_shadow(statement: Node) -> list[Node]:
            target, _, value = assignment_in(statement) or (EMPTY, "", EMPTY)
            is_declaration = statement.kind == "declaration"
            names = [name_of(statement)] if is_declaration else assigned(target)
            carried = self._known.get(names[0]) if len(names) == 1 else None
            if not carried or carried.outcome not in wanted:
                return [statement]
            new = self.shadow_of(statement) if is_declaration else []
            if value and carried.outcome != names[0]:
                found = self.carried_by(value)
                cells = found.cells if found and self._fits(found, names[0]) else _no_cells(target)
                place = _on_shadow(target)
                new.append(Node("assignment", "=", (place, cells), statement.start))
            return [statement, *new]

        return mapped(statements, with_shadow)

    def shadow_of(self, declaration: Node) -> list[Node]:
        """Its declaration and, for an outcome itself, the loops that number its entries."""
        name, carried = name_of(declaration), self._known.get(name_of(declaration))
        kind = replaced(unconstrained(declaration).parts[0], _as_real)
        text = f"{code(kind)} {SHADOW}{name};"
        if carried and carried.outcome == name:
            numbering = each_entry(
                SHADOW + name, self._draft.types.sizes(name), "bkc_n += 1; {} = bkc_n;"
            )
            text += f"{{ int bkc_n = 0; {numbering} }}"
        return self._draft.parsed(text, declaration.start)


def _as_real(kind: Node) -> Node | None:
    return kind._replace(text="real") if (kind.kind, kind.text) == ("type", "int") else None


def _on_shadow(target: Node) -> Node:
    if target.kind == "name":
        return target._replace(text=SHADOW + target.text)
    return target._replace(parts=(_on_shadow(target.parts[0]), *target.parts[1:]))


def _no_cells(like: Node) -> Node:
    return Node("call", f"{PREFIX}no_cells", (like,))
