"""The axes of a program, and the integer data whose values pick from them."""

from bayeskit.language.declarations import Declaration
from bayeskit.language.program import NEW, Program

# A size such as 2 or 3 is shared by unrelated variables. One above this is no coincidence.
_LARGEST_COINCIDENCE = 10


def is_count(variable: Declaration) -> bool:
    """A bound alone makes no index of a single number, nor of a rank among the rows."""
    return not variable.indexed and variable.dims[:1] in ((), (variable.indexes,))


class Layout:
    """Names the axes. A size with a name is one axis, and has that name.

    A size written as a number is an axis for each index, shared by the variables that this
    indexes and by their other indexes.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._literal: dict[tuple[str, int], str] = {}
        self.size_of: dict[str, str] = {}
        self.picks: dict[str, str] = {}
        for name, variable in program.data.items():
            size = variable.indexes
            if size and name not in program.sizes:
                self.picks[name] = self._literal_axis(variable, size) if size.isdigit() else size
                self.size_of[self.picks[name]] = size

    def _literal_axis(self, index: Declaration, size: str) -> str:
        places = {*index.indexed, (index.name.removesuffix(NEW), -1)}
        shared = {self._literal[place] for place in places & self._literal.keys()}
        axis = min(shared, default=f"{index.name}_level")
        places |= {place for place, old in self._literal.items() if old in shared}
        self._literal |= dict.fromkeys(places, axis)
        self.picks |= {name: axis for name, old in self.picks.items() if old in shared}
        return axis

    def axes(self, variable: Declaration) -> list[str]:
        """The name of each axis of a variable; its size, for a number that no index picks from."""
        return [self._axis(variable, n, size) for n, size in enumerate(variable.dims)]

    def _axis(self, variable: Declaration, position: int, size: str) -> str:
        if not size.isdigit():
            return size
        if (variable.name, position) in self._literal:
            return self._literal[variable.name, position]
        same = {axis for axis in self.picks.values() if self.size_of[axis] == size}
        return same.pop() if len(same) == 1 and int(size) > _LARGEST_COINCIDENCE else size

    def order_matters(self, axis: str, size: str) -> bool:
        program = self._program
        if not size.isdigit():
            return size in program.ordered_sizes
        if any(program.is_ordinal(name) for name, own in self.picks.items() if own == axis):
            return True
        # Cut points for an outcome say nothing of another variable whose size is the same number.
        declared = program.data | program.outputs
        indexed = (declared.get(name) for (name, _), own in self._literal.items() if own == axis)
        if any(variable and variable.element.endswith("ordered") for variable in indexed):
            return True
        return size in program.facts.stepped_sizes
