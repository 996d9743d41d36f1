"""The values that an expression takes in some loops, as one vector.

What rests on data alone is worked out once, by the same loops in transformed data. So integer
division, lags and conditions keep their meaning with no analysis.
"""

from typing import NamedTuple

from bayeskit.language.tree import EMPTY, Node
from bayeskit.language.types import MATRIX, ROW, SCALAR, VECTOR
from bayeskit.language.unparse import code, operand
from bayeskit.rewrites.draft import PREFIX, Draft
from bayeskit.rewrites.statements import last_operation, names_in

_VECTORISED = frozenset(
    """Phi Phi_approx abs exp expm1 inv inv_cloglog inv_logit inv_sqrt inv_square log log1m log1p
    log1p_exp log1m_inv_logit log_inv_logit logit pow sqrt square tanh""".split()
)
_ROW = f"{PREFIX}row"


class Passes(NamedTuple):
    """The passes through some loops and branches, all of which rest on data alone.

    `heads` are their opening words. `size` is N if there is just one loop, from 1 to N.
    """

    heads: tuple[str, ...] = ()
    counters: tuple[str, ...] = ()
    size: str | None = None


class NoVectorError(Exception):
    """Only a loop can compute this expression."""


class Columns:
    """Writes vectors with an entry for each pass. `loops` gets the code of those that need one."""

    def __init__(self, draft: Draft, passes: Passes, origin: int) -> None:
        self._draft, self._types = draft, draft.types
        self._passes, self._origin = passes, origin
        self._gathered: dict[str, str] = {}
        self.loops: list[str] = []
        self.count = passes.size or draft.new_name("count")
        if not passes.size:
            counting = f"int {self.count} = 0; {' '.join(passes.heads)} {self.count} += 1;"
            draft.append("transformed data", counting, origin)

    def varies(self, node: Node) -> bool:
        return not names_in(node).isdisjoint(self._passes.counters)

    def argument(self, node: Node) -> str:
        """A density's argument: integers stay integers, and any scalar expression will do."""
        if self._is_fixed(node) and self.varies(node) and self._types.bases.is_integer(node):
            return self._integers(node)
        try:
            return self.vector(node)
        except NoVectorError:
            name = self._draft.new_name("values")
            self.loops.append(self._filling(f"vector[{self.count}]", name, code(node)))
            return name

    def vector(self, node: Node) -> str:
        """Text that can stand beside any operator: a scalar, if the expression never varies."""
        if self._types.of(node) != SCALAR:
            raise NoVectorError
        if not self.varies(node):
            return operand(node)
        if self._is_whole(node) and self._types.of(node.parts[0]) == VECTOR:
            return code(node.parts[0])
        if self._is_fixed(node):
            return self._gather(f"vector[{self.count}]", code(node))
        match node:
            case Node("index"):
                return self._entries(node)
            case Node("unary", "-" | "+", (part,)):
                return f"({node.text}{self.vector(part)})"
            case Node("operation"):
                return self._operation(*last_operation(node))
            case Node("call", "dot_product", (left, right)):
                return self._row_product(left, right)
            case Node("call", name, arguments) if name in _VECTORISED:
                return f"{name}({', '.join(map(self.vector, arguments))})"
        raise NoVectorError

    def _operation(self, left: Node, operator: str, right: Node) -> str:
        if operator == "*" and self._types.of(left) == ROW:
            return self._row_product(left, right)
        if operator == "^":
            return f"pow({self.vector(left)}, {self.vector(right)})"
        if operator not in ("+", "-", "*", "/"):
            raise NoVectorError
        is_entrywise = self.varies(right) and (self.varies(left) or operator == "/")
        if is_entrywise and operator in "*/":
            operator = "." + operator
        return f"({self.vector(left)} {operator} {self.vector(right)})"

    def _row_product(self, left: Node, right: Node) -> str:
        """A row of data times coefficients that are the same in each pass."""
        row, coefficients = (left, right) if self.varies(left) else (right, left)
        if self.varies(coefficients) or not self._is_fixed(row) or row.kind != "index":
            raise NoVectorError
        table, *indices = row.parts
        if table.kind != "name" or any(indices[1:]) or self._types.of(indices[0]) != SCALAR:
            raise NoVectorError
        matrix = code(table)
        if not self._is_whole(row) or self._types.of(table) != MATRIX:
            width = code(self._types.sizes(table.text)[-1])
            matrix = self._gather(f"matrix[{self.count}, {width}]", f"to_row_vector({code(row)})")
        return f"({matrix} * {self._as_vector(coefficients)})"

    def _entries(self, node: Node) -> str:
        """Entries of a variable, picked by data."""
        container, *indices = node.parts
        while container.kind == "index" and self._are_single(container.parts[1:]):
            container, indices = container.parts[0], [*container.parts[1:], *indices]
        varying = [index for index in indices if self.varies(index)]
        if self.varies(container) or not all(map(self._is_fixed, varying)):
            raise NoVectorError
        if len(varying) == 1:
            cut = [EMPTY if self.varies(index) else index for index in indices]
            line = Node("index", "", (container, *cut)) if any(cut) else container
            if self._is_whole(node):
                return self._as_vector(line)
            return f"{self._as_vector(line)}[{self._integers(varying[0])}]"
        if container.kind != "name" or self._types.of(container) != MATRIX:
            raise NoVectorError
        rows = self._types.sizes(container.text)[0]
        if not self._draft.is_fixed(rows):
            raise NoVectorError
        place = f"{operand(indices[0])} + ({operand(indices[1])} - 1) * {operand(rows)}"
        return f"to_vector({code(container)})[{self._gather(f'array[{self.count}] int', place)}]"

    def _as_vector(self, node: Node) -> str:
        return operand(node) if self._types.of(node) == VECTOR else f"to_vector({code(node)})"

    def _are_single(self, indices: tuple[Node, ...]) -> bool:
        return all(self._types.of(index) == SCALAR for index in indices)

    def _integers(self, node: Node) -> str:
        if self._is_whole(node):
            return code(node.parts[0])
        return self._gather(f"array[{self.count}] int", code(node))

    def _is_whole(self, node: Node) -> bool:
        """Whether it is x[i], where the loop runs over all of x."""
        match node:
            case Node("index", _, (Node("name", name), Node("name", counter))):
                is_counter = (counter,) == self._passes.counters
                return is_counter and operand(self._types.sizes(name)[0]) == self._passes.size
        return False

    def _is_fixed(self, node: Node) -> bool:
        return self._draft.is_fixed(node, self._passes.counters)

    def _gather(self, kind: str, value: str) -> str:
        if kind + value not in self._gathered:
            name = self._gathered[kind + value] = self._draft.new_name("data")
            self._draft.append("transformed data", self._filling(kind, name, value), self._origin)
        return self._gathered[kind + value]

    def _filling(self, kind: str, name: str, value: str) -> str:
        heads = " ".join(self._passes.heads)
        if self._passes.size:
            return f"{kind} {name}; {heads} {name}[{self._passes.counters[0]}] = {value};"
        body = f"{{ {_ROW} += 1; {name}[{_ROW}] = {value}; }}"
        return f"{kind} {name}; {{ int {_ROW} = 0; {heads} {body} }}"
