"""Turn loops over rows into statements on whole vectors.

A loop is followed once, with symbols for values. A density whose arguments can then be written
with nothing that the loop assigns is taken out of it. Recurrences, and all that is under a branch
on a parameter, stay where they are.
"""

from collections.abc import Sequence

from bayeskit.language import functions
from bayeskit.language.flow import assigned
from bayeskit.language.tree import Node
from bayeskit.language.types import FROM_VECTOR, SCALAR
from bayeskit.language.unparse import code, operand
from bayeskit.rewrites.columns import Columns, NoVectorError, Passes
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import (
    adds_to_density,
    as_density,
    block,
    bodies,
    leaves,
    names_in,
    written,
)

# A value that is used twice is written out twice, which can grow without limit.
_MAX_NODES = 300
_ONE_ROW_AT_A_TIME = functions.MULTIVARIATE | {"categorical", "categorical_logit", "hypergeometric"}

# For the text of a variable or an entry: its variable and value.
Known = dict[str, tuple[str, Node]]


def vectorise(draft: Draft) -> int:
    """Return the number of statements that were taken out of loops."""
    loops: list[_Loop] = []

    def visit(statements: Sequence[Node]) -> list[Node]:
        result: list[Node] = []
        for statement in statements:
            if statement.kind == "declaration":
                draft.types.declare(statement)
            if statement.kind == "for" and _is_plain(statement):
                loops.append(_Loop(draft, statement))
                result += loops[-1].rewritten()
            elif statement.kind == "block":
                result.append(statement._replace(parts=tuple(visit(statement.parts))))
            elif statement.kind == "if" and draft.is_fixed(block(statement.parts[:-1:2])):
                parts = list(statement.parts)
                for position in bodies(statement):
                    parts[position] = block(visit([parts[position]]))
                result.append(statement._replace(parts=tuple(parts)))
            else:
                result.append(statement)
        return result

    for name in ("transformed parameters", "model"):
        draft.blocks[name] = visit(draft.blocks[name])
    return sum(loop.taken for loop in loops)


def _is_plain(loop: Node) -> bool:
    return not adds_to_density(loop) and not any(loop.find("jump"))


class _Loop:
    def __init__(self, draft: Draft, loop: Node) -> None:
        draft.types.declare(loop)
        self._draft, self._types, self._loop = draft, draft.types, loop
        self._written = written(loop)
        self._densities: list[Node] = []
        self._columns: dict[Passes, Columns] = {}
        self.taken = 0

    def rewritten(self) -> list[Node]:
        rest = self._follow(self._loop, Passes(), {})
        rest = [own for own in rest if any(leaves(own))]
        if rest and (assignments := self._as_assignments(rest[0])) is not None:
            rest = assignments
        return [*rest, *self._densities]

    def _follow(self, statement: Node, passes: Passes, known: Known) -> list[Node]:
        """Return what must stay of the statement."""
        if statement.kind == "block":
            inner = [own for part in statement.parts for own in self._follow(part, passes, known)]
            return [statement._replace(parts=tuple(inner))]
        if statement.kind in ("for", "if"):
            return self._follow_branches(statement, passes, known)
        if self._take_density(statement, passes, known):
            return []
        self._learn(statement, known)
        return [statement]

    def _follow_branches(self, statement: Node, passes: Passes, known: Known) -> list[Node]:
        before = dict(known)
        _forget(known, written(statement))
        parts = list(statement.parts)
        for position in bodies(statement):
            if statement.kind == "for":
                inner, entering = self._into_loop(statement, passes, before), dict(known)
            else:
                inner, entering = (
                    self._into_branch(statement, position, passes, before),
                    dict(before),
                )
            if inner:
                parts[position] = block(self._follow(parts[position], inner, entering))
        return [statement._replace(parts=tuple(parts))]

    def _into_loop(self, loop: Node, passes: Passes, known: Known) -> Passes | None:
        counter, values = loop.parts[0], _substituted(loop.parts[1], known)
        if values.kind != "range" or not self._draft.is_fixed(values, passes.counters):
            return None
        first, last = values.parts
        size = operand(last) if not passes.heads and code(first) == "1" else None
        head = f"for ({code(counter)} in {code(values)})"
        return Passes((*passes.heads, head), (*passes.counters, counter.text), size)

    def _into_branch(self, branch: Node, body: int, passes: Passes, known: Known) -> Passes | None:
        heads = list(passes.heads)
        for position in range(0, body, 2):
            condition = _substituted(branch.parts[position], known)
            if not self._draft.is_fixed(condition, passes.counters):
                return None
            is_own = position == body - 1
            heads.append(f"if ({code(condition)})" if is_own else f"if (!{operand(condition)})")
        return Passes(tuple(heads), passes.counters)

    def _learn(self, statement: Node, known: Known, *, may_read_itself: bool = False) -> None:
        """Note the value that an assignment gives, if it is a scalar that can be written out."""
        if statement.kind == "declaration":
            target, _, value = statement.parts[1].parts
        elif statement.kind == "assignment":
            target, value = statement.parts
            if statement.text != "=":
                value = Node("operation", statement.text[:-1], (target, value))
        else:
            _forget(known, written(statement))
            return
        value, target = _substituted(value, known), _with_indices_substituted(target, known)
        _forget(known, written(statement))
        is_scalar = self._types.of(target) == self._types.of(value) == SCALAR
        if not is_scalar or sum(1 for _ in value.walk()) > _MAX_NODES:
            return
        if self._types.bases.of(value) != "real" and not self._types.bases.is_integer(target):
            value = Node("operation", "*", (Node("real", "1.0"), value))  # as the assignment did
        others = _without(value, code(target)) if may_read_itself else value
        if not names_in(others, *target.parts[1:]) & self._written:
            known[code(target)] = assigned(target)[0], value

    def _take_density(self, statement: Node, passes: Passes, known: Known) -> bool:
        density = as_density(statement)
        if not density or density.family in _ONE_ROW_AT_A_TIME:
            return False
        arguments = [_substituted(argument, known) for argument in density.arguments]
        if names_in(*arguments) & self._written or not names_in(*arguments) & {*passes.counters}:
            return False
        if any(self._types.of(argument) != SCALAR for argument in arguments):
            return False
        columns = self._columns_for(passes, statement.start)
        columns.loops = []
        text = density.text([columns.argument(argument) for argument in arguments])
        # With no rows the loop did nothing, and a vector statement could throw.
        text = f"if ({columns.count} > 0) {{ {' '.join(columns.loops)} {text} }}"
        self._densities += self._draft.parsed(text, statement.start)
        self.taken += 1
        return True

    def _as_assignments(self, loop: Node) -> list[Node] | None:
        """A loop that only sets entry i of some vectors, as one assignment to each."""
        passes = self._into_loop(loop, Passes(), {})
        statements = [statement for statement, around in leaves(loop) if len(around) == 1]
        is_straight = len(statements) == len(list(leaves(loop)))
        kinds = {statement.kind for statement in statements}
        if not passes or not is_straight or kinds - {"declaration", "assignment"}:
            return None
        known: Known = {}
        for statement in statements:
            self._learn(statement, known, may_read_itself=True)
        if len(known) != len(self._written):
            return None
        local = written(*(own for own in statements if own.kind == "declaration"))
        targets = {code(own.parts[0]) for own in statements if own.kind == "assignment"}
        columns, lines = self._columns_for(passes, loop.start), []
        for text, (name, value) in known.items():
            variable = Node("name", name)
            is_entry = text == f"{code(variable)}[{code(loop.parts[0])}]"
            kind = self._types.of(variable)
            try:
                vector = columns.vector(value)
            except NoVectorError:
                return None
            if name in local:
                continue
            if not is_entry or kind not in FROM_VECTOR or self._types.bases.is_integer(variable):
                return None
            if not columns.varies(value):
                vector = f"rep_vector({vector}, {columns.count})"
            is_whole = operand(self._types.sizes(name)[0]) == passes.size
            part = "" if is_whole else f"[{code(loop.parts[1])}]"
            lines.append(f"{code(variable)}{part} = {FROM_VECTOR[kind]}({vector});")
        if not targets <= known.keys():
            return None
        self.taken += len(lines)
        return self._draft.parsed(" ".join(lines), loop.start)

    def _columns_for(self, passes: Passes, origin: int) -> Columns:
        if passes not in self._columns:
            self._columns[passes] = Columns(self._draft, passes, origin)
        return self._columns[passes]


def _forget(known: Known, names: set[str]) -> None:
    for text in [text for text, (name, _) in known.items() if name in names]:
        del known[text]


def _substituted(node: Node, known: Known) -> Node:
    is_variable = node.kind in ("name", "index")
    if is_variable and (found := known.get(code(_with_indices_substituted(node, known)))):
        return found[1]
    return node._replace(parts=tuple(_substituted(part, known) for part in node.parts))


def _with_indices_substituted(target: Node, known: Known) -> Node:
    if target.kind != "index":
        return target
    container, *indices = target.parts
    indices = [_substituted(index, known) for index in indices]
    return target._replace(parts=(_with_indices_substituted(container, known), *indices))


def _without(node: Node, text: str) -> Node:
    if node.kind == "index" and code(node) == text:
        return Node("real", "0.0")
    return node._replace(parts=tuple(_without(part, text) for part in node.parts))
