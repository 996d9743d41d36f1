"""Whether each entry along a size rests on its own row of the data, and on no other row."""

from collections.abc import Iterable
from typing import NamedTuple

from bayeskit.language import functions
from bayeskit.language.flow import Flow, Step, assigned
from bayeskit.language.loops import carried_over
from bayeskit.language.shapes import Shapes
from bayeskit.language.tree import Node

_ROW_BY_ROW = {"append_col", "rows_dot_product", "rows_dot_self", "diag_post_multiply"}


class Reliance(NamedTuple):
    """How a value rests on the rows. At most one field is set, and none if it does not.

    axis    it has an entry for each row along this axis, which rests on that row alone
    loop    it rests on the row that this loop is at
    mixed   it rests on several rows, or on their order or number, through this expression
    """

    axis: int | None = None
    loop: str | None = None
    mixed: Node | None = None


_FIXED = Reliance()


class Rows:
    """What is not known to keep the rows apart is taken to mix them."""

    def __init__(self, flow: Flow, size: str) -> None:
        self._flow, self._size, self._shapes = flow, size, Shapes(flow)
        self._loops = {
            step.target.text
            for step in flow.steps
            if step.kind == "loop" and step.value.kind == "range"
            if self._shapes.is_whole(step.value, size)
        }
        self._carried = carried_over(flow)
        self._found: dict[str, set[Reliance]] = {}
        self._step = flow.steps[0] if flow.steps else None
        before = -1
        while before != (before := sum(map(len, self._found.values()))):
            for step in flow.steps:
                if step.kind in ("assign", "loop") and step.target.text not in self._loops:
                    self._assign(step)

    def mixing_in(self, names: Iterable[str]) -> list[Node]:
        """The expressions through which these variables rest on more than their own row."""
        found = (own for name in names for own in self._found.get(name, ()))
        return sorted({own.mixed for own in found if own.mixed}, key=lambda node: node.start)

    def mixing_in_arguments(self, step: Step, calls: Iterable[Node]) -> list[Node]:
        self._step = step
        found = (self._of(argument) for call in calls for argument in call.parts[1:])
        return [own.mixed for own in found if own.mixed]

    def _assign(self, step: Step) -> None:
        self._step = step
        value = self._join(step.statement, map(self._of, (step.value, *step.conditions)))
        loops = [loop for loop in step.loops if loop in self._loops]
        for name in assigned(step.target):
            found = [value, *(Reliance(loop=loop) for loop in loops)]
            declared = self._declared(name)
            if declared != _FIXED:
                found.append(self._part(step.target, declared))
            elif step.target.kind == "index":
                found += map(self._of, step.target.parts[1:])
            result = self._join(step.statement, found)
            is_carried = any((loop, name) in self._carried for loop in loops)
            if (is_carried or (loops and name.startswith("break#"))) and not result.mixed:
                result = Reliance(mixed=step.statement)
            if result.mixed or (declared == _FIXED and result != _FIXED):
                self._found.setdefault(name, set()).add(result)

    def _declared(self, name: str) -> Reliance:
        variable = self._flow.variables.get(name)
        shape = self._shapes.of_variable(name) if variable and variable.sizes else None
        return Reliance(axis=shape.index(self._size)) if shape and self._size in shape else _FIXED

    def _part(self, target: Node, whole: Reliance) -> Reliance:
        """The part of a variable that an assignment sets, whatever the variable holds so far."""
        if target.kind != "index":
            return whole
        return self._of_index(target, self._part(target.parts[0], whole))

    def _of(self, node: Node) -> Reliance:
        match node:
            case Node("name"):
                return self._of_name(node)
            case Node("index", _, (container, *_)):
                return self._of_index(node, self._of(container))
            case Node("own_call" | "member", _, (inner, *_)):
                return self._of(inner)
            case Node("transpose", _, (matrix,)):
                found, is_matrix = self._of(matrix), len(self._shapes.of(matrix) or ()) == 2
                return Reliance(1 - found.axis) if found.axis is not None and is_matrix else found
            case Node("operation"):
                return self._of_operation(node)
            case Node("call"):
                return self._of_call(node)
            case Node("unary" | "choice", _, parts):
                return self._join(node, map(self._of, parts))
        return self._of_whole(node, self._join(node, map(self._of, node.parts)))

    def _of_name(self, node: Node) -> Reliance:
        if node.text == self._size or node.text in self._loops:
            return Reliance(mixed=node)
        found = self._found.get(node.text, set())
        if mixed := self.mixing_in([node.text]):
            return Reliance(mixed=mixed[0])
        # A local variable may serve one loop after another.
        here = [own for own in found if self._step and own.loop in (None, *self._step.loops)]
        if found and not here:
            return Reliance(mixed=node)
        return self._join(node, [self._declared(node.text), *here])

    def _of_index(self, node: Node, container: Reliance) -> Reliance:
        indices = node.parts[1:]
        found, kept = [container] if container.axis is None else [], 0
        for axis, index in enumerate(indices):
            if axis != container.axis:
                own = self._of(index)
                found.append(own if own.axis is None else Reliance(kept))
            elif index.text in self._loops:
                found.append(Reliance(loop=index.text))
            elif self._shapes.is_whole(index, self._size):
                found.append(Reliance(kept))
            else:
                found.append(Reliance(mixed=node))
            kept += self._shapes.keeps_axis(index)
        if container.axis is not None and container.axis >= len(indices):
            found.append(Reliance(container.axis - len(indices) + kept))
        return self._join(node, found)

    def _of_operation(self, node: Node) -> Reliance:
        left = self._of(node.parts[0])
        for position, symbol in enumerate(node.text.split(), 1):
            right = self._of(node.parts[position])
            # A factor that rests on no row has no size in common with the rows to sum over.
            is_summed = symbol in ("*", "/") and None not in (left.axis, right.axis)
            if is_summed or (symbol == "\\" and left.axis is not None):
                return Reliance(mixed=node)
            if symbol == "*" and right.axis == 1 and len(self._shapes.of(node) or ()) == 1:
                right = Reliance(0)
            left = self._join(node, [left, right])
        return left

    def _of_call(self, call: Node) -> Reliance:
        name, arguments = call.text, call.parts
        if name in functions.SIZES:
            is_of_rows = self._shapes.size(call) == self._size or name in ("num_elements", "dims")
            is_of_rows = is_of_rows and self._of(arguments[0]).axis is not None
            return Reliance(mixed=call) if is_of_rows else _FIXED
        if name in ("row", "col") and len(arguments) == 2:
            matrix, index = arguments
            indices = (index,) if name == "row" else (Node("empty"), index)
            return self._of(call._replace(kind="index", parts=(matrix, *indices)))
        if name.startswith(("rep_", "zeros_", "ones_")):
            sizes = [self._shapes.size(own) for own in arguments[name.startswith("rep_") :]]
            rows = [Reliance(sizes.index(self._size))] if self._size in sizes else []
            return self._join(call, [*rows, *map(self._of, arguments[: name.startswith("rep_")])])
        found = self._join(call, map(self._of, arguments))
        stem, suffix = functions.family(name)
        is_entry_by_entry = (
            name in functions.ELEMENTWISE | _ROW_BY_ROW
            or (suffix == "rng" and stem not in functions.MULTIVARIATE)
            or (name.startswith(("ode_", "integrate_ode")) and self._has_only_times(arguments))
            or (name == "log_sum_exp" and len(arguments) == 2)
            or (name in functions.CONVERSIONS and len(self._shapes.of(arguments[0]) or ()) < 2)
            or (name in ("to_matrix", "to_array_2d") and len(arguments) == 1)
        )
        return found if is_entry_by_entry else self._of_whole(call, found)

    def _has_only_times(self, arguments: tuple[Node, ...]) -> bool:
        """Whether the rows reach an ODE solver only as the times of its output."""
        return all(self._of(own).axis is None for own in (*arguments[:3], *arguments[4:]))

    def _of_whole(self, node: Node, found: Reliance) -> Reliance:
        """For an expression that may use all entries of its parts at once."""
        return found if found.axis is None else Reliance(mixed=node)

    def _join(self, node: Node, parts: Iterable[Reliance]) -> Reliance:
        found = list(dict.fromkeys(own for own in parts if own != _FIXED))
        if len(found) > 1:
            return next((own for own in found if own.mixed), Reliance(mixed=node))
        return found[0] if found else _FIXED
