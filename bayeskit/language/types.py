"""Whether an expression is a scalar, a vector, a matrix or an array of them."""

from typing import NamedTuple

from bayeskit.language import functions
from bayeskit.language.base_types import BaseTypes
from bayeskit.language.tree import Node, sizes_of


class Type(NamedTuple):
    """`element` is scalar, vector, row_vector or matrix, inside so many `dims` of arrays."""

    dims: int
    element: str

    @property
    def rank(self) -> int:
        return self.dims + {"scalar": 0, "matrix": 2}.get(self.element, 1)


SCALAR, VECTOR, ROW, MATRIX = (Type(0, own) for own in ("scalar", "vector", "row_vector", "matrix"))
ARRAY = Type(1, "scalar")
FROM_VECTOR = {VECTOR: "", ROW: "to_row_vector", ARRAY: "to_array_1d"}  # the function that converts

_PRODUCTS = {
    (ROW, VECTOR): SCALAR,
    (VECTOR, ROW): MATRIX,
    (MATRIX, VECTOR): VECTOR,
    (ROW, MATRIX): ROW,
    (MATRIX, MATRIX): MATRIX,
}
_RESULTS = {
    name: result
    for result, names in {
        SCALAR: """sum mean sd variance prod min max dot_product dot_self log_sum_exp log_mix size
            rows cols num_elements step int_step pi e sqrt2 distance squared_distance""",
        VECTOR: "to_vector rep_vector col diagonal softmax rows_dot_product zeros_vector",
        ROW: "to_row_vector rep_row_vector row columns_dot_product",
        MATRIX: """to_matrix rep_matrix diag_matrix diag_pre_multiply diag_post_multiply inverse
            quad_form_diag cholesky_decompose multiply_lower_tri_self_transpose""",
        ARRAY: "to_array_1d",
    }.items()
    for name in names.split()
}


def declared_type(kind: Node) -> Type | None:
    if kind.kind == "array_type":
        element = declared_type(kind.parts[-1])
        return element and element._replace(dims=len(kind.parts) - 1)
    if kind.kind == "tuple_type" or kind.text == "void":
        return None
    if kind.text in ("int", "real"):
        return SCALAR
    if kind.text.endswith("matrix") or kind.text.startswith("cholesky"):
        return MATRIX
    return ROW if kind.text.endswith("row_vector") else VECTOR


class Types:
    """Give it each declaration before its use. None stands for what only stanc can tell."""

    def __init__(self, program: Node) -> None:
        self.bases = BaseTypes(program)
        self.kinds: dict[str, Node] = {}
        self.own_functions: dict[str, Type | None] = {}
        for function in program.find("function"):
            name, result = function.parts[1].text, declared_type(function.parts[0])
            is_overloaded = self.own_functions.get(name, result) != result
            self.own_functions[name] = None if is_overloaded else result

    def declare(self, statement: Node) -> None:
        for node in statement.walk():
            self.bases.declare(node)
            if node.kind == "declaration":
                self.kinds |= {own.parts[0].text: node.parts[0] for own in node.parts[1:]}
            elif node.kind == "for":
                is_counted = node.parts[1].kind == "range"
                kind = Node("type", "int") if is_counted else Node("tuple_type")
                self.kinds[node.parts[0].text] = kind

    def sizes(self, name: str) -> tuple[Node, ...]:
        return sizes_of(self.kinds[name])

    def of(self, node: Node) -> Type | None:
        match node:
            case Node("int" | "real"):
                return SCALAR
            case Node("name", name) if name in self.kinds:
                return declared_type(self.kinds[name])
            case Node("unary" | "choice", _, parts):
                return self.of(parts[-1])
            case Node("transpose", _, (part,)):
                kind = self.of(part)
                return kind and {VECTOR: ROW, ROW: VECTOR, MATRIX: MATRIX}.get(kind)
            case Node("row", _, (first, *_)):
                kind = self.of(first)
                return kind and {SCALAR: ROW, ROW: MATRIX}.get(kind)
            case Node("index", _, (container, *indices)):
                return self._of_index(self.of(container), indices)
            case Node("operation", operators, (first, *others)):
                kind = self.of(first)
                for operator, other in zip(operators.split(), others, strict=True):
                    kind = _of_operation(kind, operator, self.of(other))
                return kind
            case Node("call"):
                return self._of_call(node)
        return None

    def _of_index(self, container: Type | None, indices: list[Node]) -> Type | None:
        kinds = [ARRAY if not own or own.kind == "range" else self.of(own) for own in indices]
        if not container or None in kinds or len(kinds) > container.rank:
            return None
        kept = [kind != SCALAR for kind in kinds] + [True] * (container.rank - len(kinds))
        dims, inner = sum(kept[: container.dims]), kept[container.dims :]
        if all(inner):
            return Type(dims, container.element)
        if not any(inner):
            return Type(dims, "scalar")
        return Type(dims, "vector" if inner[0] else "row_vector")

    def _of_call(self, call: Node) -> Type | None:
        if call.text in self.own_functions:
            return self.own_functions[call.text]
        if call.text in functions.ELEMENTWISE:
            kinds = list(map(self.of, call.parts))
            return None if None in kinds else next((own for own in kinds if own != SCALAR), SCALAR)
        return SCALAR if functions.is_density(call.text) else _RESULTS.get(call.text)


def _of_operation(left: Type | None, operator: str, right: Type | None) -> Type | None:
    if not left or not right:
        return None
    if SCALAR in (left, right):
        return right if left == SCALAR else left
    if operator == "*":
        return _PRODUCTS.get((left, right))
    return left if operator in ("+", "-", ".*", "./", ".^") else None
