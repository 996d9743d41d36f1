"""Take each summary of the data, such as `mean(x)`, from the rows that were fitted.

The parameters were fitted against those values, so new rows and held-out rows must not change them.
A summary that is missed here is caught by numbers, since rows then rest on each other.
"""

from collections.abc import Iterator, Sequence

from bayeskit.companions.description import FITTED
from bayeskit.companions.editing import Sources, assignment_in, prefixed, replaced
from bayeskit.companions.inlining import BLOCKS
from bayeskit.language import functions
from bayeskit.language.flow import assigned, reads
from bayeskit.language.tree import Node
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import bodies, leaves, names_in, written


def freeze(draft: Draft, row_sizes: set[str], outcomes: set[str]) -> list[Node]:
    """Edit the draft, and return the transformed data as they were, under the fitted names."""
    copy = [_fitted(draft, own) for own in draft.blocks["transformed data"]]
    for statement in (*(_fitted(draft, own) for own in draft.blocks["data"]), *copy):
        draft.types.declare(statement)
    freezer = _Freezer(draft, row_sizes, outcomes)
    for name in (*BLOCKS, "generated quantities"):
        draft.blocks[name] = freezer.in_block(draft.blocks[name])
    return copy


def _fitted(draft: Draft, node: Node) -> Node:
    return prefixed(node, FITTED, draft.fixed)


def _observed_in(statements: Sequence[Node]) -> Iterator[str]:
    """The variables that are themselves given a density."""
    for node in (own for statement in statements for own in statement.walk()):
        if node.kind == "tilde" or (node.kind == "call" and functions.is_density(node.text)):
            variate = node.parts[0]
            while variate.kind in ("index", "call", "transpose") and variate.parts:
                variate = variate.parts[0]
            yield variate.text


class _Freezer:
    def __init__(self, draft: Draft, row_sizes: set[str], outcomes: set[str]) -> None:
        self._draft, self._outcomes = draft, outcomes
        statements = draft.blocks["transformed data"]
        sources = Sources(statements)
        self._row_sizes = row_sizes | {
            name
            for name in draft.declared("transformed data")
            if self._is_integer(name) and sources.rests_on(Node("name", name)) & row_sizes
        }
        self._by_row = {name for name in draft.fixed if self._has_rows(name)}
        parameters = draft.declared("parameters")
        self._counted = sources.rests_on(*(own for n in parameters for own in draft.types.sizes(n)))
        self._observed = set(_observed_in(draft.sampled))
        drawn = {
            name
            for outermost in statements
            for statement, _ in leaves(outermost)
            if any(call.text.endswith("_rng") for call in statement.find("call"))
            for name in written(statement)
        }
        # Each summary that is a variable, and the last statement that sets it.
        self._summaries = {
            name: statement
            for statement in statements
            for name in written(statement) & draft.fixed
            if name in drawn or self._is_summary(name, sources)
        }
        self._complete: set[str] = set()

    def _is_integer(self, name: str) -> bool:
        return self._draft.types.bases.is_integer(Node("name", name))

    def _has_rows(self, name: str) -> bool:
        return bool(names_in(*self._draft.types.sizes(name)) & self._row_sizes)

    def _is_summary(self, name: str, sources: Sources) -> bool:
        inputs = sources.rests_on(Node("name", name))
        is_of_rows = bool(inputs & (self._by_row | self._row_sizes))
        has_rows = name in self._by_row or names_in(*self._draft.types.sizes(name)) - self._counted
        return (
            is_of_rows
            and not has_rows
            and name not in self._observed
            and not self._is_integer(name)
        )

    def in_block(self, statements: Sequence[Node]) -> list[Node]:
        result = []
        for statement in statements:
            frozen = self._statement(statement, set())
            result.append(prefixed(frozen, FITTED, self._complete))
            self._complete |= {name for name, last in self._summaries.items() if last is statement}
        return result

    def _statement(self, statement: Node, counters: set[str]) -> Node:
        """`counters` are the loop variables around it that do not run over the rows."""
        if statement.kind == "for" and not names_in(statement.parts[1]) & self._row_sizes:
            is_fixed = self._draft.is_fixed(statement.parts[1], counters)
            if is_fixed and not names_in(statement.parts[1]) & self._by_row:
                counters = counters | {statement.parts[0].text}
        target, _, value = assignment_in(statement) or (None, "", None)
        gives_integer = bool(target and all(map(self._is_integer, assigned(target))))

        def frozen(node: Node) -> Node | None:
            if node is target or node.kind in ("type", "array_type", "range"):
                return node
            if node is value and not gives_integer:
                return replaced(self._with_fitted_counts(node), summary)
            is_tilde = statement.kind == "tilde" and node is statement.parts[1]
            if is_tilde or (node.kind == "call" and functions.is_density(node.text)):
                counted = map(self._with_fitted_counts, node.parts)
                return node._replace(parts=tuple(replaced(own, summary) for own in counted))
            return summary(node)

        def summary(node: Node) -> Node | None:
            return self._summary(node, counters, gives_integer)

        places = bodies(statement)
        parts = (
            self._statement(part, counters) if position in places else replaced(part, frozen)
            for position, part in enumerate(statement.parts)
        )
        return statement._replace(parts=tuple(parts))

    def _summary(self, node: Node, counters: set[str], gives_integer: bool) -> Node | None:
        if node.kind not in ("call", "index") or not self._draft.is_fixed(node, counters):
            return None
        if node.kind == "index":  # as in year - year[1]
            name = node.parts[0].text
            is_first = all(own.kind == "int" for own in node.parts[1:]) and len(node.parts) == 2
            is_input = name in self._by_row - self._outcomes and name in self._draft.declared(
                "data"
            )
            return _fitted(self._draft, node) if is_first and is_input else None
        if node.text == "qr_thin_Q":
            factor = _fitted(self._draft, node._replace(text="qr_thin_R"))
            return Node("operation", "/", (node.parts[0], factor), node.start, node.stop)
        is_pairwise = node.text in ("min", "max") and len(node.parts) == 2
        is_count = node.text == "sum" and gives_integer
        if node.text in functions.SUMMARIES and not is_pairwise and not is_count and reads(node):
            return _fitted(self._draft, node)
        return None

    def _with_fitted_counts(self, node: Node) -> Node:
        """The N of `sum(x) / N` or `sqrt(N - 1)`, but not that of an index or `rep_vector`."""
        if node.kind == "name" and node.text in self._row_sizes & self._draft.declared("data"):
            return _fitted(self._draft, node)
        if node.kind in ("operation", "unary") or node.text in functions.ELEMENTWISE:
            return node._replace(parts=tuple(map(self._with_fitted_counts, node.parts)))
        return node
