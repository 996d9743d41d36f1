"""Which size each index ranges over, and along which sizes order matters."""

from collections import defaultdict

from bayeskit.language import functions
from bayeskit.language.declarations import Declaration
from bayeskit.language.flow import Flow, assigned, operands, reads
from bayeskit.language.loops import carried_over
from bayeskit.language.shapes import Shapes
from bayeskit.language.tree import Node

_COPYING = functions.SELECTIONS | functions.CONVERSIONS | {"append_array", "rep_array"}
_COUNTING = functions.SIZES | {"max"}  # max(group) is the number of groups
_SEQUENTIAL = {"cumulative_sum", "reverse", "gaussian_dlm_obs_lpdf", "hmm_marginal", "fft"}


class IndexUses:
    """`uses` gives each (variable, axis, size) that a variable's values are an index on.

    `ordered` are the sizes along which the program takes a lag, a difference, a running sum, a
    trend or cut points. `stepped` are those with a reason other than cut points.
    """

    def __init__(self, flow: Flow) -> None:
        self._flow, self._shapes = flow, Shapes(flow)
        self.uses: dict[str, list[tuple[str, int, str | None]]] = defaultdict(list)
        self._ordinal_outcomes: set[str] = set()
        self._numbers: set[str] = set()  # those that are added, multiplied or ranked
        self._ordered: set[str | None] = set()
        self._cut: set[str | None] = set()
        self._slices: dict[str | None, set[str]] = defaultdict(set)
        self._filled: set[str] = set()  # slices that are assigned, or given a distribution
        self._sizes = reads(*(size for own in flow.variables.values() for size in own.sizes or ()))
        self._sizes -= {name for name, own in flow.variables.items() if own.sizes}
        self._carried = carried_over(flow)
        # An integer that counts the passes of a loop orders only what is read with it.
        self._counters = {
            name for _, name in self._carried if flow.variables[name].kind.text == "int"
        }
        for step in flow.steps:
            if step.kind in ("assign", "density", "jacobian"):
                self._visit(step.value, is_number=step.kind != "assign")
                self._visit(step.target, is_number=False, is_filled=True)
                if any(call.text in _SEQUENTIAL for call in step.value.find("call")):
                    self._ordered.update((self._shapes.of(step.target) or ())[:1])
                    for name in assigned(step.target):
                        self._ordered.update((self._shapes.of_variable(name) or ())[-1:])
        self._note_types_and_loops()
        self.stepped = {size for size in self._ordered if size}
        self.ordered = self.stepped | {size for size in self._cut if size}

    def indexes(self, variable: Declaration) -> str | None:
        """The size that a data variable picks from, if it is an index."""
        if variable.base != "int" or variable.name in self._sizes:  # as the T of y[T]
            return None
        bound = str(variable.upper) if variable.upper and str(variable.lower) == "1" else None
        if uses := self.uses.get(variable.name):
            return bound or next((size for _, _, size in uses if size), None)
        # A count can have such bounds too. A variable that is at most compared is no count.
        is_literal = bound is not None and bound.isdigit()
        return bound if is_literal or variable.name not in self._numbers else None

    def is_ordinal(self, variable: Declaration) -> bool:
        """Whether the order of an index's values matters. That of two values only sets a sign."""
        is_number = variable.name in self._numbers and self.indexes(variable) not in (None, "2")
        return is_number or variable.name in self._ordinal_outcomes

    def _note_types_and_loops(self) -> None:
        carried = {loop for loop, name in self._carried if name not in self._counters}
        for name, variable in self._flow.variables.items():
            if any(kind.text.endswith("ordered") for kind in variable.kind.find("type")):
                self._cut.update((self._shapes.of_variable(name) or ())[-1:])
        for step in self._flow.steps:
            is_range = step.kind == "loop" and step.value.kind == "range"
            if is_range and (step.target.text in self._numbers or step.target.text in carried):
                self._ordered.add(self._shapes.size(step.value.parts[1]))
        # One slice that is filled in sets a reference level apart. Any other is a lag.
        for size, slices in self._slices.items():
            if len(slices) > 1 or slices - self._filled:
                self._ordered.add(size)

    def _visit(self, node: Node, *, is_number: bool, is_filled: bool = False) -> None:
        match node:
            case Node("name") if is_number:
                self._numbers |= self._copied_from(node)
            case Node("index", _, (container, *indices)):
                self._visit(container, is_number=is_number, is_filled=is_filled)
                for axis, index in enumerate(indices):
                    self._note_index(container, axis, index, is_filled)
            case Node("call", name, (variate, *arguments)) if functions.is_density(name):
                is_category = self._note_categories(name, variate, arguments)
                self._visit(variate, is_number=not is_category, is_filled=True)
                for argument in arguments:
                    self._visit(argument, is_number=True)
            case Node("call", name, arguments):
                self._note_call(name, arguments)
                for position, argument in enumerate(arguments):
                    is_position = position > 0 and name in functions.SELECTIONS | {"rank"}
                    is_used = is_number if name in _COPYING else name not in _COUNTING
                    self._visit(argument, is_number=is_used and not is_position)
            case Node("operation" | "unary", operator, parts):
                for part in parts:
                    self._visit(part, is_number=operator not in ("==", "!="))
            case Node("own_call", _, (result, *_)):
                self._visit(result, is_number=is_number)
            case _:
                for part in node.parts:
                    self._visit(part, is_number=is_number)

    def _note_call(self, name: str, arguments: tuple[Node, ...]) -> None:
        if not arguments:
            return
        shape = self._shapes.of(arguments[0]) or (None,)
        if name in _SEQUENTIAL:
            self._ordered.add(shape[-1])
        elif name in ("head", "tail", "segment"):
            self._slices[shape[0]].add(name)
        elif name.startswith("linspaced_"):
            self._ordered.add(self._shapes.size(arguments[0]))
        elif name in ("row", "col") and len(arguments) == 2:
            self._note_index(arguments[0], int(name == "col"), arguments[1], is_filled=False)

    def _note_index(self, container: Node, axis: int, index: Node, is_filled: bool) -> None:
        is_assigned = container.text in self._flow.definitions and is_filled
        shape = self._shapes.of(container) or ()
        size = shape[axis] if axis < len(shape) else None
        if index.kind == "range" and not self._shapes.is_whole(index, size):
            text = self._flow.source.spell(index.start, index.stop)
            self._slices[size].add(text)
            if is_filled:
                self._filled.add(text)
        elif index.kind == "operation" or (index.text in self._counters and not is_assigned):
            self._ordered.add(size)
        owners = {name for name in self._copied_from(container) if "#" not in name}
        for name in self._copied_from(index):
            for owner in sorted(owners) or [""]:
                own = self._shapes.of_variable(owner) or ()
                # After an earlier index, as in a[i][j], the axis counts from the end.
                own_axis = axis + len(own) - len(shape)
                is_same = 0 <= own_axis < len(own) and own[own_axis] == size
                self.uses[name].append((owner if is_same else "", own_axis, size))
        # The t of a[t - 1] says that order matters for a, and nothing of the loop's own size.
        loops = {name for name in reads(index) if name.startswith("loop#")} - self._numbers
        self._visit(index, is_number=False)
        self._numbers -= loops

    def _note_categories(self, density: str, variate: Node, arguments: list[Node]) -> bool:
        """Whether this is a distribution of categories. If so its outcome is an index of them."""
        if not density.startswith(("categorical", "ordered_")) or not arguments:
            return False
        outcomes, size = self._copied_from(variate), (self._shapes.of(arguments[-1]) or (None,))[-1]
        owners = sorted(name for name in self._copied_from(arguments[-1]) if "#" not in name)
        if density.startswith("ordered_"):
            self._ordinal_outcomes |= outcomes
            size, owners = _one_more(size), []
            self._cut.add(size)
        for name in outcomes:
            for owner in owners or [""]:
                last_axis = len(self._shapes.of_variable(owner) or ()) - 1
                self.uses[name].append((owner, last_axis, size))
        return True

    def _copied_from(self, node: Node) -> set[str]:
        """The variables whose values reach an expression unchanged."""
        found: set[str] = set()
        waiting = [node]
        while waiting:
            node = waiting.pop()
            if node.kind == "name" and node.text not in found:
                found.add(node.text)
                waiting += [step.value for step in self._flow.definitions.get(node.text, [])]
            elif node.kind in ("index", "choice", "array", "own_call", "transpose"):
                waiting += operands(node)
            elif node.kind == "call" and node.text in _COPYING:
                waiting += node.parts[: 2 if node.text == "append_array" else 1]
        return found


def _one_more(size: str | None) -> str | None:
    if size and size.isdigit():
        return str(int(size) + 1)
    return size[:-2] if size and size.endswith("-1") else None
