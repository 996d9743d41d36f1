"""The sizes of an expression, as the text that the declarations use."""

from bayeskit.language import functions
from bayeskit.language.flow import Flow
from bayeskit.language.tree import Node

Shape = tuple[str | None, ...]  # None for a size that is not known

_KEEPING_SHAPE = functions.ELEMENTWISE | {"softmax", "log_softmax", "cumulative_sum", "reverse"}
_AXIS_OF_SIZE = {"size": 0, "num_elements": 0, "rows": 0, "cols": -1}


class Shapes:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._known: dict[str, Shape | None] = {}

    def of(self, node: Node) -> Shape | None:
        """() for a scalar, and None where not even the number of sizes is known."""
        match node:
            case Node("int" | "real" | "imaginary"):
                return ()
            case Node("name", name):
                return self.of_variable(name)
            case Node("unary" | "own_call", _, parts):
                return self.of(parts[0])
            case Node("choice", _, parts):
                return self.of(parts[1])
            case Node("transpose", _, (matrix,)):
                shape = self.of(matrix)
                return shape and shape[::-1]
            case Node("index", _, (container, *indices)):
                return self._of_index(self.of(container), indices)
            case Node("operation", operators, (first, *others)):
                shape = self.of(first)
                for operator, operand in zip(operators.split(), others, strict=True):
                    shape = _of_operation(shape, operator, self.of(operand))
                return shape
            case Node("call", name, parts):
                return self._of_call(name, parts)
        return None

    def of_variable(self, name: str) -> Shape | None:
        if name not in self._known:
            self._known[name] = None  # while it is worked out, in case it rests on itself
            variable, steps = self._flow.variables.get(name), self._flow.definitions.get(name)
            if variable and variable.sizes is not None:
                self._known[name] = tuple(map(self.size, variable.sizes))
            elif steps:
                self._known[name] = self.of(steps[0].value)
        return self._known[name]

    def size(self, node: Node) -> str | None:
        """The text of a size, followed through local copies and calls such as `rows(x)`."""
        if node.kind == "name":
            steps = self._flow.definitions.get(node.text, [])
            if "#" not in node.text:
                return node.text
            is_copy = len(steps) == 1 and steps[0].kind == "assign" and steps[0].value != node
            return self.size(steps[0].value) if is_copy else None
        if node.kind == "int":
            return node.text
        if node.kind == "call" and node.text in _AXIS_OF_SIZE and len(node.parts) == 1:
            shape = self.of(node.parts[0])
            if shape and (len(shape) == 1 or node.text != "num_elements"):
                return shape[_AXIS_OF_SIZE[node.text]]
        return self._flow.source.spell(node.start, node.stop) or None

    def is_whole(self, index: Node, size: str | None) -> bool:
        """Whether an index is `:`, or a range from 1 to `size`."""
        if index.kind != "range":
            return not index
        first, last = index.parts
        return (not first or self.size(first) == "1") and (not last or self.size(last) == size)

    def keeps_axis(self, index: Node) -> bool:
        return not index or index.kind == "range" or bool(self.of(index))

    def _of_index(self, shape: Shape | None, indices: list[Node]) -> Shape | None:
        if shape is None:
            return None
        kept = []
        for index, size in zip(indices, shape, strict=False):
            if self.is_whole(index, size):
                kept.append(size)
            elif self.keeps_axis(index):
                kept.append((self.of(index) or (None,))[0])
        return (*kept, *shape[len(indices) :])

    def _of_call(self, name: str, arguments: tuple[Node, ...]) -> Shape | None:
        if name in ("rep_vector", "rep_row_vector") and len(arguments) == 2:
            return (self.size(arguments[1]),)
        shapes = [self.of(argument) for argument in arguments]
        if name in _KEEPING_SHAPE:
            return next((shape for shape in shapes if shape), None if None in shapes else ())
        if name in functions.CONVERSIONS and len(shapes) == 1 and len(shapes[0] or ()) == 1:
            return shapes[0]
        return () if name in ("sum", "mean", "sd", "dot_product") else None


def _of_operation(left: Shape | None, operator: str, right: Shape | None) -> Shape | None:
    if left is None or right is None:
        return (left or right or None) if operator in ("+", "-", ".*", "./") else None
    if operator != "*" or not left or not right:
        return left or right
    # Two vectors may give a scalar or a matrix.
    return left[:-1] + right[1:] or None
